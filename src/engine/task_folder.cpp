#include "agentd/engine/task_folder.hpp"

#include "agentd/git/snapshots.hpp"
#include "agentd/git/tree_files.hpp"
#include "agentd/platform/walk.hpp"

#include <mutex>

namespace agentd::engine {
namespace {

constexpr const char* k_packages = "node_modules/\n.venv/\n__pycache__/\n";

bool is_made_by_tool(const fs::path& folder) {
  std::error_code unreadable;
  return git::is_skipped_folder(folder) || fs::exists(folder / "CACHEDIR.TAG", unreadable) ||
         fs::exists(folder / "pyvenv.cfg", unreadable);
}

Strings files_below(const fs::path& folder) {
  Strings files;
  platform::walk(folder, [&](const std::string& path, const platform::FileStatus& status) {
    if (!status.is_folder && (status.is_plain || fs::is_symlink(folder / path)) &&
        fs::path(path).filename() != ".git") {
      files.push_back(path);
    }
    return status.is_folder && !is_made_by_tool(folder / path);
  });
  return files;
}

} // namespace

void forget_repository_rules(const git::Shadow& shadow) {
  static std::mutex one_writer;
  const std::lock_guard lock(one_writer);
  for (const auto& [name, rules] :
       {std::pair("info/attributes", git::k_verbatim_attributes), {"info/exclude", k_packages}}) {
    if (platform::read_file(shadow.folder() / name) != rules) {
      platform::replace_file(shadow.folder() / name, rules, fs::perms::owner_read | fs::perms::owner_write);
    }
  }
}

void reclaim_ignored(git::Scan& scan, const fs::path& folder, const core::Scope& scope) {
  const auto reclaim = [&](const std::string& path) {
    if (scope.allows(path)) {
      scan.untracked.push_back(path);
    }
    return scope.allows(path);
  };
  for (const std::string& path : std::exchange(scan.ignored_files, {})) {
    if (!reclaim(path)) {
      scan.ignored_files.push_back(path);
    }
  }
  for (const std::string& path : std::exchange(scan.ignored_folders, {})) {
    const fs::path ignored = (folder / path).parent_path(); // Less the closing slash.
    bool whole = !is_made_by_tool(ignored);
    for (const std::string& file : whole ? files_below(ignored) : Strings()) {
      whole = reclaim(path + file) && whole;
    }
    if (!whole) {
      scan.ignored_folders.push_back(path);
    }
  }
}

} // namespace agentd::engine
