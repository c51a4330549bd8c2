#pragma once

#include "agentd/engine/engine.hpp"

// Attached tasks: an outside agent takes one, works, and reports.
namespace agentd::engine {

/// An outside agent, speaking of one task.
struct Claimant {
  std::string run_id;
  std::string task_id;
  std::string lease;  ///< The one that it was given, if it names one.
  std::string holder; ///< Its bridge, if it has one.
};

enum class Hold { lease, lease_in_worktree, mark };

/// Starts an attempt; with no task named, at the first that can be claimed. With a lease named, it renews that. In a
/// branch run there is always a worktree, which is still being prepared when this returns.
AttemptKey claim(Engine& engine, const Claimant& claimant, Hold hold);

/// Takes a result, claiming the task first if nobody has. `read` gets the task's card and the folder of the work. The
/// result is still being judged when this returns.
AttemptKey submit_result(Engine& engine, const Claimant& claimant,
                         const std::function<core::ResultReport(const core::Card&, const fs::path&)>& read);

/// Gives the task back once its holder has gone or, with no holder, once the task's time-out has passed.
void watch_lease(Engine& engine, const AttemptKey& key, const std::stop_token& stop);

/// The attempt whose files were not merged, and which the task's next attempt goes on from; or null.
const core::Attempt* unfinished_work(const std::vector<core::Attempt>& attempts);

} // namespace agentd::engine
