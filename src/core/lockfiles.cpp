#include "agentd/core/lockfiles.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace agentd::core {
namespace {

constexpr std::string_view k_npm = "npm install --package-lock-only --ignore-scripts --no-audit --no-fund";
constexpr std::string_view k_bun = "bun install --lockfile-only --ignore-scripts";

constexpr std::array<Lockfile, 13> k_lockfiles = {{
    {"package-lock.json", "package.json", k_npm},
    {"npm-shrinkwrap.json", "package.json", k_npm},
    {"pnpm-lock.yaml", "package.json", "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts"},
    {"yarn.lock", "package.json",
     "if [ -f .yarnrc.yml ]; then yarn install --mode update-lockfile; else yarn install --ignore-scripts; fi"},
    {"bun.lock", "package.json", k_bun},
    {"bun.lockb", "package.json", k_bun},
    {"Cargo.lock", "Cargo.toml", "cargo update --workspace"},
    {"go.sum", "go.mod", "go mod tidy", false},
    {"go.work.sum", "go.mod", "go mod download"},
    {"uv.lock", "pyproject.toml", "uv lock"},
    // Poetry 1 needs the flag to keep versions; Poetry 2 keeps them, and refuses the flag.
    {"poetry.lock", "pyproject.toml", "poetry lock --no-update || poetry lock"},
    {"Gemfile.lock", "Gemfile", "bundle lock"},
    {"composer.lock", "composer.json", "composer update --minimal-changes --no-install --no-scripts"},
}};

std::string_view file_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

/// With its closing slash; "" at the root.
std::string folder_of(std::string_view path) {
  return std::string(path.substr(0, path.rfind('/') + 1));
}

bool is_manifest(std::string_view path) {
  return std::ranges::count(k_lockfiles, file_name(path), &Lockfile::manifest) > 0;
}

Strings nearest_lockfiles(const std::string& manifest, const std::set<std::string>& lockfiles) {
  Strings found;
  bool is_served = false;
  for (std::string folder = folder_of(manifest);; folder = folder_of(folder.substr(0, folder.size() - 1))) {
    for (const Lockfile& kind : k_lockfiles) {
      const std::string path = folder + std::string(kind.name);
      if (kind.manifest == file_name(manifest) && lockfiles.contains(path) &&
          (kind.serves_subfolders || folder == folder_of(manifest))) {
        found.push_back(path);
        is_served = is_served || kind.serves_subfolders;
      }
    }
    if (is_served || folder.empty()) {
      return found;
    }
  }
}

} // namespace

const Lockfile* lockfile_at(std::string_view path) {
  const auto* const found = std::ranges::find(k_lockfiles, file_name(path), &Lockfile::name);
  return found == k_lockfiles.end() ? nullptr : found;
}

bool describes_packages(std::string_view path) {
  static const Strings settings = {"pnpm-workspace.yaml", ".pnpmfile.cjs",    ".npmrc",         ".yarnrc",
                                   ".yarnrc.yml",         "bunfig.toml",      "go.work",        "uv.toml",
                                   "poetry.toml",         "requirements.txt", ".tool-versions", ".nvmrc",
                                   ".node-version",       ".python-version",  ".ruby-version",  "rust-toolchain.toml",
                                   ".gitmodules"};
  return lockfile_at(path) != nullptr || is_manifest(path) || contains(settings, file_name(path));
}

Strings with_adjacent_lockfiles(const Strings& patterns) {
  Strings all = patterns;
  for (const std::string& pattern : patterns) {
    for (const Lockfile& kind : k_lockfiles) {
      if (kind.manifest == file_name(pattern)) {
        all.push_back(folder_of(pattern) + std::string(kind.name));
      }
    }
  }
  return all;
}

Strings lockfiles_of(const Strings& manifests, const Strings& files) {
  std::set<std::string> lockfiles;
  std::ranges::copy_if(files, std::inserter(lockfiles, lockfiles.end()), lockfile_at);
  Strings found;
  for (const std::string& path : manifests) {
    if (is_manifest(path)) {
      append_new(found, nearest_lockfiles(path, lockfiles));
    }
  }
  return found;
}

Scope scope_with_lockfiles(const Card& card, const Strings& exemptions, const Strings& files) {
  const Scope scope(card.allowed_paths, card.blocked_paths, exemptions);
  Strings manifests;
  std::ranges::copy_if(files, std::back_inserter(manifests),
                       [&](const std::string& path) { return is_manifest(path) && scope.allows(path); });
  Strings granted = lockfiles_of(manifests, files);
  // As a pattern, such a name would match other files too.
  std::erase_if(granted, [](const std::string& path) { return path.find_first_of("*?{}\\") != std::string::npos; });
  append_new(granted, card.allowed_paths);
  return {granted, card.blocked_paths, exemptions};
}

} // namespace agentd::core
