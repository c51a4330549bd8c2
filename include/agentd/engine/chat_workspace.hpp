#pragma once

// A conversation's folder, and the snapshots of it. Their git directory is in the run's folder, not the repository's.

#include "agentd/engine/run_site.hpp"
#include "agentd/git/snapshots.hpp"

namespace agentd::engine {

inline fs::path chat_workspace(const core::Run& run) {
  return tree_in(fs::path(run.place.worktrees) / "chat");
}

/// Makes the folder if it is missing, with the files of the last snapshot, and returns it. What was changed in it
/// since that snapshot gets one of its own. A turn calls this first, and so waits for a restore that is under way.
fs::path open_chat_workspace(const RunSite& site);

/// Keeps the present files, labelled with the turn that left them. Returns the snapshot's id, or "" if nothing has
/// changed since the last. A folder that has always been empty costs no git call.
std::string snapshot_chat_workspace(const RunSite& site, const std::string& turn);

/// How many snapshots there are.
std::size_t count_chat_snapshots(const RunSite& site);

/// What the folder holds now.
git::FolderState chat_folder_state(const RunSite& site);

/// Newest first, from below the number `before`.
std::vector<git::Snapshot> chat_snapshots(const RunSite& site, std::size_t before, std::size_t limit);
inline std::string snapshot_id(const git::Snapshot& snapshot) {
  return fmt::format("s{}", snapshot.number);
}

/// Brings back a snapshot's files, after keeping the present ones, and returns the snapshot that this makes.
/// Throws `turn_running` or `unknown_snapshot`.
git::Snapshot restore_chat_workspace(Engine& engine, const RunSite& site, const std::string& snapshot);

struct ChatFile {
  std::string path;
  std::uint64_t size = 0;
  bool is_link = false;
  std::string bytes; ///< Of a symlink, its target. Not filled in for a list.
};

/// The files and symlinks of a snapshot, or for "" the present ones, by path.
std::vector<ChatFile> chat_files(const RunSite& site, const std::string& snapshot);

/// One of them, with at most `limit` of its bytes. No symlink is followed.
ChatFile read_chat_file(const RunSite& site, const std::string& snapshot, const std::string& path, std::size_t limit);

/// For a conversation that has been deleted: waits for a restore, and removes the snapshots that it may have added.
void forget_chat_snapshots(const git::Repository& repository, const core::Run& run);

} // namespace agentd::engine
