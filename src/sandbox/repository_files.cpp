#include "agentd/sandbox/repository_files.hpp"

#include "agentd/core/scope.hpp"
#include "agentd/util/crypto.hpp"

#include <algorithm>
#include <set>

namespace agentd::sandbox {
namespace {

constexpr std::chrono::minutes k_remembered_for{1};

bool is_secret(const core::Scope& scope, const std::string& path) {
  return path != "agentd.yaml" && !path.starts_with(".codex-multi-agent") &&
         scope.blocks(path.ends_with('/') ? path + "_" : path);
}

Strings walk(const fs::path& checkout, const platform::Environment& environment) {
  const core::Scope scope({}, {}, {});
  Strings secrets;
  for (const std::string& record : git::Git::quiet(checkout, environment)
                                       .records({"status", "--porcelain", "-z", "--no-renames", "-uall",
                                                 "--ignored=matching", "--ignore-submodules=all"})) {
    if ((record[0] == '?' || record[0] == '!' || record[0] == 'A') && is_secret(scope, record.substr(3))) {
      secrets.push_back(record.substr(3));
    }
  }
  return secrets;
}

Strings recall_or_walk(const fs::path& checkout, const platform::Environment& environment, const fs::path& memory) {
  const fs::path file = memory / ("secret-paths-" + sha256_hex(checkout.string()).substr(0, 16));
  if (platform::change_time(file) > platform::change_time(checkout) &&
      fs::file_time_type::clock::now() - fs::last_write_time(file) < k_remembered_for) {
    return split(platform::read_file(file).value_or(""), '\0');
  }
  Strings secrets = walk(checkout, environment);
  const platform::TemporaryFolder scratch(memory); // Others may be reading the file, or writing it.
  platform::write_file(scratch.path() / "list", git::nul_separated(secrets));
  fs::rename(scratch.path() / "list", file);
  return secrets;
}

} // namespace

std::vector<fs::path> find_secrets(const git::Repository& repository, const Strings& exemptions,
                                   const platform::Environment& environment, const fs::path& memory) {
  const core::Scope scope({}, {}, exemptions);
  std::vector<fs::path> secrets;
  for (const fs::path& checkout : std::set{repository.root, repository.checkout}) {
    const bool is_bare = !fs::exists(checkout / ".git");
    for (const std::string& path : is_bare ? Strings() : recall_or_walk(checkout, environment, memory)) {
      // A virtual environment may be called ".env".
      if (std::error_code absent; is_secret(scope, path) && !fs::exists(checkout / path / "pyvenv.cfg", absent)) {
        secrets.push_back(checkout / path);
      }
    }
  }
  return secrets;
}

Strings folders_outside(const Strings& allowed_paths, const git::Git& git, const std::string& tree) {
  const core::PathSet allowed(allowed_paths);
  std::set<std::string> entered = {""};
  Strings outside;
  for (const std::string& folder : git.records({"ls-tree", "-r", "-d", "-z", "--name-only", "--full-tree", tree})) {
    // A name that would be read as a pattern is left to the audit.
    if (!entered.contains(fs::path(folder).parent_path()) || folder.find_first_of("*?{}\\") != std::string::npos ||
        folder.size() > core::Glob::k_max_length / 2) {
      continue;
    }
    if (allowed.overlaps(core::PathSet({"./" + folder + "/**"}))) {
      entered.insert(folder);
    } else {
      outside.push_back(folder);
    }
  }
  std::ranges::stable_sort(outside, {}, [](const std::string& folder) { return std::ranges::count(folder, '/'); });
  return outside;
}

} // namespace agentd::sandbox
