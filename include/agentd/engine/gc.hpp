#pragma once

#include "agentd/engine/engine.hpp"

namespace agentd::engine {

struct GcRun {
  std::string id;
  core::RunStatus status = core::RunStatus::running;
  std::uint64_t log_bytes = 0;
  std::uint64_t worktree_bytes = 0;
  std::string kept_because; ///< "" if it is pruned.
};

struct GcWorktree {
  fs::path path;
  std::uint64_t bytes = 0;
  bool pooled = false;
  std::string kept_because; ///< "" if it is removed.
};

/// The sizes are those from before anything was removed.
struct GcReport {
  std::uint64_t store_bytes = 0;
  std::uint64_t log_bytes = 0;
  std::uint64_t worktree_bytes = 0;
  std::uint64_t pool_bytes = 0;
  std::uint64_t freed_bytes = 0;
  std::vector<GcRun> runs;           ///< Newest first.
  std::vector<GcWorktree> worktrees; ///< Those that no job is working in.
};

/// Prunes runs that ended more than `age` ago, leftover worktrees, and the pool if no run is running. It keeps whatever
/// holds work that was not landed. A dry run reports the same and removes nothing.
GcReport collect_garbage(Engine& engine, const platform::Environment& environment, Millis age, bool dry_run,
                         const std::stop_token& stop);

} // namespace agentd::engine
