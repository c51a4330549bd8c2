#include "agentd/git/snapshots.hpp"

#include "agentd/platform/clock.hpp"
#include "agentd/platform/walk.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <sstream>

#include <unistd.h>

namespace agentd::git {
namespace {

constexpr const char* k_branch = "refs/heads/snapshots";
constexpr std::uint64_t k_largest_file = 100U << 20U;
constexpr std::size_t k_most_listed_changes = 1000;
constexpr std::size_t k_largest_cache = 256U << 20U;

Git isolated_git(const fs::path& folder, const platform::Environment& environment) {
  platform::Environment bare; // Without HOME, git finds none of the user's files.
  bare.set("PATH", environment.search_path());
  bare.set("GIT_CONFIG_NOSYSTEM", "1");
  bare.set("GIT_ATTR_NOSYSTEM", "1");
  return Git::quiet(folder, bare)
      .with_variable("GIT_DIR", folder)
      .with_setting("core.fsync", "committed,reference")
      .with_setting("user.name", "agentd")
      .with_setting("user.email", "agentd@localhost");
}

char letter_of(fs::file_type type) {
  return type == fs::file_type::directory ? 'd' : type == fs::file_type::symlink ? 'l' : 'f';
}

/// Records of "LETTER PERMISSIONS SIZE OBJECT/PATH".
std::string to_manifest(const Entries& entries) {
  std::string manifest;
  for (const auto& [path, entry] : entries) {
    manifest += fmt::format("{} {:o} {} {}/{}", letter_of(entry.type), static_cast<unsigned>(entry.permissions),
                            entry.size, entry.object, path);
    manifest += '\0';
  }
  return manifest;
}

Entries from_manifest(const Strings& records) {
  Entries entries;
  for (const std::string& record : records) {
    const std::size_t slash = record.find('/');
    std::istringstream fields(record.substr(0, slash));
    Entry& entry = entries[record.substr(slash + 1)];
    char letter = 0;
    unsigned permissions = 0;
    fields >> letter >> std::oct >> permissions >> std::dec >> entry.size >> entry.object;
    entry.permissions = static_cast<fs::perms>(permissions);
    for (const fs::file_type type : {fs::file_type::directory, fs::file_type::symlink}) {
      entry.type = letter == letter_of(type) ? type : entry.type;
    }
  }
  return entries;
}

std::vector<PathChange> changes_between(const Entries& before, const Entries& after) {
  const auto has_file = [](const Entries& entries, const std::string& path) {
    return entries.contains(path) && !entries.at(path).is_folder();
  };
  std::vector<PathChange> changes;
  for (const auto& [path, entry] : after) {
    if (!entry.is_folder() && (!has_file(before, path) || before.at(path) != entry)) {
      changes.push_back({path, has_file(before, path) ? "modified" : "added"});
    }
  }
  for (const auto& [path, entry] : before) {
    if (!entry.is_folder() && !has_file(after, path)) {
      changes.push_back({path, "deleted"});
    }
  }
  std::ranges::sort(changes, {}, &PathChange::path);
  return changes;
}

/// A commit's message: a name and a value on each line.
std::string to_message(const Snapshot& snapshot) {
  std::string message = fmt::format("label {}\nturn {}\ncreated_at {}\nchanged {}\n", snapshot.label, snapshot.turn,
                                    snapshot.created_at, snapshot.changed);
  for (const PathChange& change : snapshot.changes) {
    message += fmt::format("{} {}\n", change.kind, replace_all(replace_all(change.path, "%", "%25"), "\n", "%0A"));
  }
  return message;
}

Snapshot from_message(std::size_t number, const std::string& message) {
  const Strings lines = split(message, '\n');
  const auto value = [&](std::size_t at) { return lines.at(at).substr(lines.at(at).find(' ') + 1); };
  Snapshot snapshot{number, value(1), value(0), value(2), std::stoul(value(3))};
  for (std::size_t at = 4; at < lines.size(); ++at) {
    snapshot.changes.push_back(
        {replace_all(replace_all(value(at), "%0A", "\n"), "%25", "%"), lines[at].substr(0, lines[at].find(' '))});
  }
  return snapshot;
}

/// Nothing for what a snapshot leaves out.
std::optional<Entry> entry_for(const fs::path& path, const platform::FileStatus& status) {
  Entry entry{.permissions = static_cast<fs::perms>(status.mode) & fs::perms::all, .size = status.size};
  if (status.is_folder) {
    entry.type = fs::file_type::directory;
    entry.size = 0;
    return !is_skipped_folder(path) && access(path.c_str(), R_OK | X_OK) == 0 ? std::optional(entry) : std::nullopt;
  }
  if (status.is_plain) {
    return status.size <= k_largest_file && access(path.c_str(), R_OK) == 0 ? std::optional(entry) : std::nullopt;
  }
  std::error_code unreadable;
  entry.type = fs::file_type::symlink;
  return fs::is_symlink(path, unreadable) ? std::optional(entry) : std::nullopt;
}

/// Changes whenever the file does. "" for one so fresh that it could change again within the same tick of the clock.
std::string mark_of(const platform::FileStatus& status) {
  const auto age = std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(status.changed_at);
  return age < std::chrono::seconds(2) ? "" : fmt::format("{}:{}:{}", status.inode, status.size, status.changed_at);
}

/// The objects of the files that were last captured, by their marks.
std::map<std::string, std::string> read_cache(const fs::path& file) {
  std::map<std::string, std::string> objects;
  std::istringstream lines(platform::read_file(file, k_largest_cache).value_or(""));
  for (std::string mark, object; lines >> mark >> object;) {
    objects[mark] = object;
  }
  return objects;
}

bool is_unchanged(const Entries& entries, const std::string& path, const Entry& entry) {
  const auto found = entries.find(path);
  return found != entries.end() && (entry.is_folder() ? found->second.is_folder() : found->second == entry);
}

bool is_in_the_way(const std::string& path, const Entries& wanted) {
  for (fs::path above = path; !above.empty(); above = above.parent_path()) {
    if (const auto found = wanted.find(above); found != wanted.end()) {
      return above == path || !found->second.is_folder();
    }
  }
  return false;
}

void require_room(Strings left_out, const Entries& wanted) {
  std::erase_if(left_out, [&](const std::string& path) { return !is_in_the_way(path, wanted); });
  std::ranges::sort(left_out);
  if (!left_out.empty()) {
    throw conflict("not_in_snapshot", fmt::format("restoring would replace what no snapshot holds; first move away {}",
                                                  join_some(left_out)));
  }
}

} // namespace

bool is_skipped_folder(const fs::path& path) {
  static const Strings names = {".git", "node_modules", ".venv", "__pycache__"};
  return contains(names, path.filename().native());
}

Snapshots::Snapshots(fs::path git_folder, const platform::Environment& environment)
    : m_folder(std::move(git_folder)), m_git(isolated_git(m_folder, environment)) {
  if (fs::exists(m_folder / k_branch) || fs::exists(m_folder / "packed-refs")) {
    m_commits = split(m_git.run({"rev-list", "--reverse", k_branch}), '\n');
  }
}

void Snapshots::create() const {
  if (!fs::exists(m_folder / "HEAD")) {
    fs::create_directories(m_folder / "objects");
    fs::create_directories(m_folder / "refs");
    platform::replace_file(m_folder / "HEAD", fmt::format("ref: {}\n", k_branch),
                           fs::perms::owner_read | fs::perms::owner_write);
  }
}

std::vector<Snapshot> Snapshots::list(std::size_t before, std::size_t limit) const {
  std::vector<Snapshot> snapshots;
  if (before > 1 && count() > 0) {
    const std::size_t newest = std::min(before - 1, count());
    for (const std::string& message :
         m_git.records({"log", "-z", "--format=%B", "-n", std::to_string(limit), m_commits[newest - 1]})) {
      snapshots.push_back(from_message(newest - snapshots.size(), message));
    }
  }
  return snapshots;
}

Entries Snapshots::entries(std::size_t number) const {
  return number == 0 ? Entries()
                     : from_manifest(m_git.records({"cat-file", "blob", m_commits.at(number - 1) + ":manifest"}));
}

std::string Snapshots::read(const Entry& entry, std::size_t limit) const {
  return m_git.run_limited({"cat-file", "blob", entry.object}, limit).first;
}

Strings Snapshots::store_files(const std::vector<fs::path>& files) const {
  const platform::TemporaryFolder targets(m_folder);
  std::string lines;
  for (std::size_t at = 0; at < files.size(); ++at) {
    fs::path source = files[at];
    if (fs::is_symlink(source)) {
      source = targets.path() / std::to_string(at);
      platform::write_file(source, fs::read_symlink(files[at]).native());
    }
    lines += '"' + replace_all(replace_all(replace_all(source.native(), "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
    lines += "\"\n";
  }
  return split(m_git.run({"hash-object", "-w", "--no-filters", "--stdin-paths"}, lines), '\n');
}

FolderState Snapshots::capture(const fs::path& folder) const {
  const auto known = read_cache(m_folder / "cache");
  FolderState state;
  std::map<std::string, std::string> marks;
  std::vector<fs::path> files;
  std::vector<Entry*> unknown;
  platform::walk(folder, [&](const std::string& path, const platform::FileStatus& status) {
    const std::optional<Entry> found = entry_for(folder / path, status);
    if (!found) {
      state.left_out.push_back(path);
      return false;
    }
    Entry& entry = state.entries[path] = *found;
    if (entry.is_folder()) {
      return true;
    }
    if (const auto seen = known.find(marks[path] = mark_of(status)); seen != known.end()) {
      entry.object = seen->second;
    } else {
      files.push_back(folder / path);
      unknown.push_back(&entry);
    }
    return false;
  });
  if (!files.empty()) {
    create();
    const Strings objects = store_files(files);
    for (std::size_t at = 0; at < unknown.size(); ++at) {
      unknown[at]->object = objects.at(at);
    }
    std::string cache;
    for (const auto& [path, mark] : marks) {
      cache += mark.empty() ? "" : fmt::format("{} {}\n", mark, state.entries[path].object);
    }
    platform::replace_file(m_folder / "cache", cache, fs::perms::owner_read | fs::perms::owner_write);
  }
  return state;
}

Snapshot Snapshots::add(const Entries& entries, const std::string& turn, const std::string& label) {
  create();
  Snapshot snapshot{count() + 1, turn, label, platform::timestamp()};
  snapshot.changes = changes_between(this->entries(count()), entries);
  snapshot.changed = snapshot.changes.size();

  // New objects are in the tree under their own ids, so that git knows them to be in use.
  std::set<std::string> lines = {
      fmt::format("100644 blob {}\tmanifest", m_git.value({"hash-object", "-w", "--stdin"}, to_manifest(entries)))};
  for (const PathChange& change : snapshot.changes) {
    if (change.kind != "deleted") {
      lines.insert(fmt::format("100644 blob {0}\t{0}", entries.at(change.path).object));
    }
  }
  snapshot.changes.resize(std::min(snapshot.changed, k_most_listed_changes));
  Strings commit = {"commit-tree", m_git.value({"mktree", "-z"}, nul_separated({lines.begin(), lines.end()}))};
  if (count() > 0) {
    commit.insert(commit.end(), {"-p", m_commits.back()});
  }
  const std::string id = m_git.value(commit, to_message(snapshot));
  for (const std::string ref : {k_branch, "HEAD"}) {
    fs::remove(m_folder / (ref + ".lock")); // Only a crash can have left it.
  }
  m_git.run({"update-ref", k_branch, id});
  m_commits.push_back(id);
  return snapshot;
}

/// Writes each entry to "files/N" in `scratch`, where N is its place among them.
void Snapshots::write_objects(const Entries& entries, const fs::path& scratch) const {
  Strings lines;
  for (const Entry& entry : entries | std::views::values) {
    lines.push_back(
        fmt::format("{} {}\t{}", entry.type == fs::file_type::symlink ? 120000 : 100644, entry.object, lines.size()));
  }
  fs::create_directory(scratch / "files");
  const Git git = m_git.in_folder(scratch / "files")
                      .with_variable("GIT_WORK_TREE", scratch / "files")
                      .with_variable("GIT_INDEX_FILE", scratch / "index");
  git.run({"update-index", "-z", "--index-info"}, nul_separated(lines));
  git.run({"checkout-index", "--all"});
}

void Snapshots::apply(const fs::path& folder, const FolderState& present, const Entries& wanted,
                      const fs::path& scratch) const {
  require_room(present.left_out, wanted);
  Entries to_write = wanted;
  std::erase_if(to_write, [&](const auto& item) {
    return item.second.is_folder() || is_unchanged(present.entries, item.first, item.second);
  });
  write_objects(to_write, scratch);

  for (const auto& [path, entry] : present.entries) {
    if (entry.is_folder()) {
      fs::permissions(folder / path, fs::perms::owner_all, fs::perm_options::add);
    }
  }
  for (const auto& [path, entry] : present.entries | std::views::reverse) {
    if (!is_unchanged(wanted, path, entry) && (!entry.is_folder() || fs::is_empty(folder / path))) {
      fs::remove(folder / path);
    }
  }
  std::size_t written = 0;
  for (const auto& [path, entry] : wanted) {
    if (entry.is_folder()) {
      fs::create_directory(folder / path);
    } else if (to_write.contains(path)) {
      const fs::path file = scratch / "files" / std::to_string(written++);
      if (entry.type == fs::file_type::regular) {
        fs::permissions(file, entry.permissions);
      }
      fs::rename(file, folder / path);
    }
  }
  for (const auto& [path, entry] : wanted | std::views::reverse) {
    if (entry.is_folder()) {
      fs::permissions(folder / path, entry.permissions);
    }
  }
}

} // namespace agentd::git
