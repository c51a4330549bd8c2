#include "agentd/git/tracker.hpp"

#include "agentd/platform/paths.hpp"

#include <algorithm>
#include <set>

namespace agentd::git {
namespace {

/// For fewer, the folder in which git gathers a batch costs more than the flushes that it saves.
constexpr std::size_t k_fewest_files_in_batch = 4;

/// The coarsest step of a file system's clock.
constexpr std::chrono::nanoseconds k_settling_time = std::chrono::seconds(2);

} // namespace

Tracker::Tracker(const Shadow& shadow, fs::path folder, fs::path control)
    : m_folder(std::move(folder)), m_control(std::move(control)), m_shadow_folder(shadow.folder()),
      m_git(shadow.git()
                .in_folder(m_folder)
                .with_variable("GIT_DIR", m_control)
                .with_variable("GIT_WORK_TREE", m_folder)) {
  // A git directory that has only an index and a HEAD of its own, as a linked worktree's does.
  platform::write_file(m_control / "commondir", m_shadow_folder.string() + "\n");
  if (!fs::exists(m_control / "HEAD")) {
    platform::write_file(m_control / "HEAD", "ref: refs/heads/unborn\n");
  }
  fs::remove(m_control / "index.lock"); // Only a crash leaves one: a folder has one tracker at a time.
}

void Tracker::load(const std::string& tree) const {
  m_git.run({"read-tree", tree});
}

void Tracker::load_entries(const std::string& entries) const {
  fs::remove(index_file());
  m_git.run({"update-index", "-z", "--index-info"}, entries);
  // With their times in the index, unchanged files are not read again by every scan.
  const std::int64_t settled = platform::change_time(index_file()) - k_settling_time.count();
  m_git.run({"update-index", "-q", "--ignore-submodules", "--ignore-missing", "--refresh"});
  // Git compares whole seconds, so a file that has just changed could change again unseen. Its times are forgotten.
  Strings unsettled = split(entries, '\0');
  std::erase_if(unsettled, [&](const std::string& entry) {
    const std::int64_t changed = platform::change_time(m_folder / entry.substr(entry.find('\t') + 1));
    return changed != 0 && changed < settled;
  });
  if (!unsettled.empty()) {
    m_git.run({"update-index", "-z", "--index-info"}, nul_separated(unsettled));
  }
}

void Tracker::check_out(const std::string& commit, const std::stop_token& stop) const {
  fs::create_directories(m_folder);
  set_head(commit);
  m_git.stopped_by(stop).run({"read-tree", "--reset", "-u", commit});
}

void Tracker::set_head(const std::string& commit) const {
  platform::write_file(m_control / "HEAD", commit + "\n");
}

Scan Tracker::scan(Untracked untracked) const {
  Scan scan;
  // "dirty" keeps git from running inside a submodule, whose settings an agent can edit.
  const Strings arguments = {"status",
                             "--porcelain",
                             "-z",
                             "--no-renames",
                             "--ignored=matching",
                             "--ignore-submodules=dirty",
                             untracked == Untracked::each_file ? "-uall" : "-unormal"};
  for (const std::string& record : m_git.records(arguments)) {
    std::string path = record.substr(3);
    const bool is_folder = path.ends_with('/');
    if (record[1] == '?') {
      (is_folder ? scan.untracked_folders : scan.untracked).push_back(std::move(path));
    } else if (record[1] == '!') {
      (is_folder ? scan.ignored_folders : scan.ignored_files).push_back(std::move(path));
    } else if (record[1] != ' ') {
      (record[1] == 'D' ? scan.deleted : scan.modified).push_back(std::move(path));
    }
  }
  return scan;
}

std::string Tracker::record(const Strings& present, const Strings& deleted) const {
  if (!deleted.empty()) {
    m_git.run({"update-index", "--force-remove", "-z", "--stdin"}, nul_separated(deleted));
  }
  if (!present.empty()) {
    m_git.with_setting("core.fsyncMethod", present.size() < k_fewest_files_in_batch ? "fsync" : "batch")
        .run({"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}, nul_separated(present));
  }
  return m_git.value({"write-tree"});
}

void Tracker::write_paths(const std::string& tree, const Strings& paths) const {
  // Where a file and a folder change places, the upper path covers the rest, for which git would find no match.
  const std::set<fs::path> all(paths.begin(), paths.end());
  Strings uppermost = paths;
  std::erase_if(uppermost, [&](const std::string& path) {
    return std::ranges::any_of(platform::parents_of(path),
                               [&](const fs::path& parent) { return all.contains(parent); });
  });
  if (!uppermost.empty()) {
    m_git.with_variable("GIT_LITERAL_PATHSPECS", "1")
        .run({"restore", "--source", tree, "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul"},
             nul_separated(uppermost));
  }
}

std::map<std::string, std::string> Tracker::ignore_sources(const Strings& paths) const {
  // Four records for each path: source, line, pattern, path.
  const Strings records = split(m_git.attempt({"check-ignore", "-v", "-z", "--stdin"}, nul_separated(paths)).out, '\0');
  std::map<std::string, std::string> sources;
  for (std::size_t at = 0; at + 3 < records.size(); at += 4) {
    sources[records[at + 3]] = records[at];
  }
  return sources;
}

} // namespace agentd::git
