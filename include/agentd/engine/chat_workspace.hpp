#pragma once

// A conversation's folder, and the snapshots of it. Their git directory is in the run's folder, not the repository's.

#include "agentd/engine/run_site.hpp"

namespace agentd::engine {

inline fs::path chat_workspace(const core::Run& run) {
  return tree_in(fs::path(run.place.worktrees) / "chat");
}

/// Makes the folder if it is missing, with the files of the last snapshot, and returns it.
fs::path open_chat_workspace(const RunSite& site);

/// Keeps the present files, labelled with the turn that left them. Returns the snapshot's id, or "" if nothing has
/// changed since the last. A folder that has always been empty costs no git call.
std::string snapshot_chat_workspace(const RunSite& site, const std::string& turn);

} // namespace agentd::engine
