#include "agentd/engine/chat_workspace.hpp"

#include "agentd/engine/engine.hpp"
#include "agentd/platform/rooted_folder.hpp"
#include "agentd/platform/walk.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

/// Lets one thread at a time change a conversation's folder or snapshots.
class WorkspaceLock {
public:
  explicit WorkspaceLock(const core::Run& run) : m_run_id(run.id) {
    std::unique_lock lock(all().mutex);
    all().released.wait(lock, [&] { return all().held.insert(m_run_id).second; });
  }
  WorkspaceLock(const WorkspaceLock&) = delete;
  WorkspaceLock& operator=(const WorkspaceLock&) = delete;
  ~WorkspaceLock() {
    const std::lock_guard lock(all().mutex);
    all().held.erase(m_run_id);
    all().released.notify_all();
  }

private:
  struct Shared {
    std::mutex mutex;
    std::condition_variable released;
    std::set<std::string> held;
  };
  static Shared& all() {
    static Shared instance;
    return instance;
  }

  std::string m_run_id;
};

git::Snapshots snapshots_of(const RunSite& site) {
  return {site.folder() / "snapshots.git", site.environment};
}

bool has_workspace(const core::Run& run) {
  return fs::is_directory(fs::symlink_status(chat_workspace(run)));
}

/// For "", those of the newest.
git::Entries entries_of(const git::Snapshots& snapshots, const std::string& id) {
  const std::size_t number = id.empty() ? snapshots.count() : store::number_in(id, 's');
  if (!id.empty() && (number == 0 || number > snapshots.count())) {
    throw not_found("unknown_snapshot", fmt::format("this conversation has no snapshot \"{}\"", head(id, 80)));
  }
  return snapshots.entries(number);
}

/// The folder appears whole or not at all, so that a crash cannot pass for the deletion of files.
void ensure_workspace(const core::Run& run, const git::Snapshots& snapshots) {
  if (has_workspace(run)) {
    return;
  }
  const platform::TemporaryFolder scratch(run.place.worktrees);
  const fs::path draft = scratch.path() / "tree";
  fs::create_directory(draft);
  fs::permissions(draft, fs::perms::owner_all);
  if (snapshots.count() > 0) {
    snapshots.apply(draft, {}, snapshots.entries(snapshots.count()), scratch.path());
  }
  fs::create_directories(chat_workspace(run).parent_path());
  fs::rename(draft, chat_workspace(run));
}

git::FolderState capture(const core::Run& run, const git::Snapshots& snapshots) {
  ensure_workspace(run, snapshots);
  fs::permissions(chat_workspace(run), fs::perms::owner_all, fs::perm_options::add);
  return snapshots.capture(chat_workspace(run));
}

std::string add_if_changed(git::Snapshots& snapshots, const git::FolderState& present, const std::string& turn,
                           const std::string& label) {
  const bool changed = present.entries != snapshots.entries(snapshots.count());
  return changed ? snapshot_id(snapshots.add(present.entries, turn, label)) : "";
}

std::string checked_path(const std::string& path) {
  Strings names = split(path, '/');
  if (path.starts_with('/') || contains(names, "..")) {
    throw bad_input("path_forbidden", "give a path inside the conversation's folder, without \"..\"");
  }
  std::erase(names, ".");
  return join(names, "/");
}

std::optional<ChatFile> read_present(const core::Run& run, const std::string& path, std::size_t limit) {
  const platform::RootedFolder folder(chat_workspace(run));
  const std::string above = fs::path(path).parent_path();
  const platform::FolderEntry found = folder.locate(above) == above ? folder.status(path) : platform::FolderEntry();
  if (found.kind == platform::FileKind::link) {
    return ChatFile{path, found.size, true, fs::read_symlink(folder.root() / path)};
  }
  if (found.kind == platform::FileKind::plain) {
    return ChatFile{path, found.size, false, folder.read(path, limit)};
  }
  return std::nullopt;
}

std::optional<ChatFile> read_kept(const git::Snapshots& snapshots, const std::string& snapshot, const std::string& path,
                                  std::size_t limit) {
  const git::Entries entries = entries_of(snapshots, snapshot);
  const auto found = entries.find(path);
  if (found == entries.end() || found->second.is_folder()) {
    return std::nullopt;
  }
  const git::Entry& entry = found->second;
  return ChatFile{path, entry.size, entry.type == fs::file_type::symlink, snapshots.read(entry, limit)};
}

} // namespace

fs::path open_chat_workspace(const RunSite& site) {
  const WorkspaceLock lock(site.run);
  git::Snapshots snapshots = snapshots_of(site);
  add_if_changed(snapshots, capture(site.run, snapshots), "", "Before a turn");
  return chat_workspace(site.run);
}

std::string snapshot_chat_workspace(const RunSite& site, const std::string& turn) {
  const WorkspaceLock lock(site.run);
  git::Snapshots snapshots = snapshots_of(site);
  return add_if_changed(snapshots, capture(site.run, snapshots), turn, "After " + turn);
}

std::size_t count_chat_snapshots(const RunSite& site) {
  return snapshots_of(site).count();
}

git::FolderState chat_folder_state(const RunSite& site) {
  const WorkspaceLock lock(site.run);
  return capture(site.run, snapshots_of(site));
}

std::vector<git::Snapshot> chat_snapshots(const RunSite& site, std::size_t before, std::size_t limit) {
  return snapshots_of(site).list(before, limit);
}

git::Snapshot restore_chat_workspace(Engine& engine, const RunSite& site, const std::string& snapshot) {
  // A turn is stored as running before it asks for this lock, so it is either seen here or waits.
  const WorkspaceLock lock(site.run);
  if (core::Run now = engine.read_run(site.run.id);
      now.status == core::RunStatus::running || now.counts["running"] > 0) {
    throw conflict("turn_running", fmt::format("{} is in a turn; wait for it or cancel it first", site.run.id));
  }
  git::Snapshots snapshots = snapshots_of(site);
  const git::Entries wanted = entries_of(snapshots, snapshot);
  const git::FolderState present = capture(site.run, snapshots);
  add_if_changed(snapshots, present, "", "Before restoring " + snapshot);
  const platform::TemporaryFolder scratch(site.run.place.worktrees);
  snapshots.apply(chat_workspace(site.run), present, wanted, scratch.path());
  return snapshots.add(capture(site.run, snapshots).entries, "", "Restored " + snapshot);
}

std::vector<ChatFile> chat_files(const RunSite& site, const std::string& snapshot) {
  std::vector<ChatFile> files;
  if (snapshot.empty() && has_workspace(site.run)) {
    const fs::path folder = chat_workspace(site.run);
    platform::walk(folder, [&](const std::string& path, const platform::FileStatus& status) {
      std::error_code gone;
      if (status.is_plain || (!status.is_folder && fs::is_symlink(folder / path, gone))) {
        files.push_back({path, status.size, !status.is_plain});
      }
      return !git::is_skipped_folder(path);
    });
    std::ranges::sort(files, {}, &ChatFile::path);
    return files;
  }
  const git::Snapshots snapshots = snapshots_of(site);
  for (const auto& [path, entry] : entries_of(snapshots, snapshot)) {
    if (!entry.is_folder()) {
      files.push_back({path, entry.size, entry.type == fs::file_type::symlink});
    }
  }
  return files;
}

ChatFile read_chat_file(const RunSite& site, const std::string& snapshot, const std::string& path, std::size_t limit) {
  const std::string name = checked_path(path);
  const std::optional<ChatFile> file = snapshot.empty() && has_workspace(site.run)
                                           ? read_present(site.run, name, limit)
                                           : read_kept(snapshots_of(site), snapshot, name, limit);
  if (!file) {
    throw not_found("file_not_found", fmt::format("there is no file \"{}\"", head(path, 200)));
  }
  return *file;
}

void forget_chat_snapshots(const git::Repository& repository, const core::Run& run) {
  const WorkspaceLock lock(run);
  platform::remove_tree(run_folder(repository, run.id));
}

} // namespace agentd::engine
