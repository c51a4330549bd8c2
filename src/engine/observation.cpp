#include "agentd/engine/observation.hpp"

#include "agentd/core/lockfiles.hpp"
#include "agentd/util/crypto.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

bool is_gitignore(const std::string& path) {
  return fs::path(path).filename() == ".gitignore";
}

Strings hidden_folders(const git::Tracker& tracker, const git::Scan& scan, const std::set<std::string>& ignored_before,
                       const Strings& changed) {
  Strings hidden;
  for (const std::string& path : scan.ignored_files) {
    if (is_gitignore(path) && !ignored_before.contains(path)) {
      hidden.push_back(fs::path(path).parent_path().string() + "/"); // It ignores itself.
    }
  }
  if (std::ranges::any_of(changed, is_gitignore)) {
    for (const auto& [path, source] : tracker.ignore_sources(scan.ignored_folders)) {
      if (contains(changed, source) && !ignored_before.contains(path)) {
        hidden.push_back(path);
      }
    }
  }
  return hidden;
}

} // namespace

core::Observation observe_changes(const git::Shadow& shadow, const git::Tracker& tracker, const git::Scan& scan,
                                  const std::set<std::string>& ignored_before, const std::string& from,
                                  const std::string& to) {
  core::Observation seen;
  seen.changes = shadow.diff(from, to);

  Strings links;
  for (const core::Change& change : seen.changes) {
    if (change.type == core::EntryType::symlink && change.kind != core::ChangeKind::deleted) {
      links.push_back(change.path);
    } else if (change.type == core::EntryType::repository && change.kind == core::ChangeKind::added) {
      seen.nested_repositories.push_back(change.path);
    }
  }
  seen.escaping_symlinks = shadow.escaping_symlinks(to, links);
  seen.hidden_folders = hidden_folders(tracker, scan, ignored_before, core::paths_of(seen.changes));
  return seen;
}

Strings package_files(const git::Shadow& shadow, const std::string& tree, const Strings& changed) {
  Strings files = std::ranges::any_of(changed, core::lockfile_at) ? shadow.files(tree) : Strings();
  std::erase_if(files, std::not_fn(core::describes_packages));
  return files;
}

std::set<std::string> ignored_in(const git::Scan& scan) {
  std::set<std::string> ignored(scan.ignored_files.begin(), scan.ignored_files.end());
  ignored.insert(scan.ignored_folders.begin(), scan.ignored_folders.end());
  return ignored;
}

std::string content_mark(const fs::path& file) {
  std::error_code error;
  if (fs::is_regular_file(fs::symlink_status(file, error)) &&
      fs::file_size(file, error) <= platform::k_max_file_bytes) {
    try {
      return sha256_hex(platform::read_file(file).value_or(""));
    } catch (const Error&) {
      return platform::fingerprint(file); // It is not ours to read.
    }
  }
  return platform::fingerprint(file);
}

} // namespace agentd::engine
