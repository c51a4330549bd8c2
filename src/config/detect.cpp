#include "agentd/config/detect.hpp"

#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

#include <array>

namespace agentd::config {
namespace {

struct Lockfile {
  const char* name;
  const char* language;
  const char* tool;
  const char* install;
};

constexpr std::array<Lockfile, 10> k_lockfiles = {{
    {"pnpm-lock.yaml", "js", "pnpm", "install --frozen-lockfile"},
    {"yarn.lock", "js", "yarn", "install --frozen-lockfile"},
    {"bun.lock", "js", "bun", "install --frozen-lockfile"},
    {"bun.lockb", "js", "bun", "install --frozen-lockfile"},
    {"package-lock.json", "js", "npm", "ci"},
    {"npm-shrinkwrap.json", "js", "npm", "ci"},
    {"uv.lock", "python", "uv", "sync --frozen"},
    {"poetry.lock", "python", "poetry", "install"},
    {"Gemfile.lock", "ruby", "bundle", "install"},
    {"composer.lock", "php", "composer", "install"},
}};

const Lockfile* lockfile_for(const ProjectFiles& files, std::string_view language) {
  for (const Lockfile& lockfile : k_lockfiles) {
    if (lockfile.language == language && contains(files.names, lockfile.name)) {
      return &lockfile;
    }
  }
  return nullptr;
}

std::string content_of(const ProjectFiles& files, const std::string& name) {
  return contains(files.names, name) ? files.read(name) : "";
}

bool mentions(const ProjectFiles& files, const std::string& name, std::string_view text) {
  return ("\n" + content_of(files, name)).find(text) != std::string::npos;
}

/// "" if the package has none, or cannot be read.
std::string test_script(const std::string& package) {
  try {
    return text_member(member(parse_json(package), "scripts"), "test");
  } catch (const Error&) {
    return "";
  }
}

} // namespace

Strings detect_verify(const ProjectFiles& files) {
  const std::string script = test_script(content_of(files, "package.json"));
  if (!script.empty() && script.find("no test specified") == std::string::npos) {
    const Lockfile* lockfile = lockfile_for(files, "js");
    const std::string tool = lockfile != nullptr ? lockfile->tool : "npm";
    return {tool + (tool == "bun" ? " run test" : " test")};
  }
  if (contains(files.names, "Cargo.toml")) {
    return {"cargo test"};
  }
  if (contains(files.names, "go.mod")) {
    return {"go test ./..."};
  }
  if (contains(files.names, "pytest.ini") || contains(files.names, "conftest.py") ||
      mentions(files, "pyproject.toml", "pytest") || mentions(files, "setup.cfg", "pytest") ||
      mentions(files, "tox.ini", "pytest")) {
    const Lockfile* lockfile = lockfile_for(files, "python");
    return {lockfile != nullptr ? fmt::format("{} run pytest", lockfile->tool) : "python3 -m pytest"};
  }
  for (const char* target : {"test", "check"}) {
    if (mentions(files, "Makefile", fmt::format("\n{}:", target))) {
      return {fmt::format("make {}", target)};
    }
  }
  return {};
}

Strings detect_setup(const ProjectFiles& files) {
  Strings commands;
  for (const Lockfile& lockfile : k_lockfiles) {
    if (&lockfile == lockfile_for(files, lockfile.language)) {
      commands.push_back(fmt::format("{} {}", lockfile.tool, lockfile.install));
    }
  }
  return commands;
}

} // namespace agentd::config
