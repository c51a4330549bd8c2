#pragma once

#include "agentd/core/run_state.hpp"

namespace agentd::core {

/// What the engine must now carry out. The state already shows each as started.
struct Decisions {
  std::vector<Position> launch;
  std::vector<Position> continue_claims;
  bool verify = false;
  bool update_branch = false;
  std::string try_on_base;         ///< A command.
  std::optional<Approval> ask;     ///< To be stored and added to the state, which is then advanced again.
  std::vector<Approval> withdrawn; ///< Already taken out of the state.
};

/// Starts all that can start, and brings gates, counts and status up to date. Call it after every change.
Decisions advance(RunState& state);

/// How an attempt ended, as far as scheduling cares.
struct Outcome {
  AttemptStatus status = AttemptStatus::completed;
  std::string reason;
  std::string feedback; ///< For a next attempt.
  std::string tree;     ///< The tree that it started from.
  bool violated = false;
  bool worth_retrying = true;
  bool awaits_decision = false; ///< It has put questions or a plan to the owner, so its task is not done.
};

/// Returns the status that counts: an attempt that was cancelled meanwhile is cancelled, whatever it achieved.
AttemptStatus finish_attempt(RunState& state, Position position, const Outcome& outcome);

/// Moves the run branch. Verdicts on the old tree lapse.
void move_tip(RunState& state, const std::string& commit, const std::string& tree);

/// Adds checked cards. A run that had ended goes on.
void add_tasks(RunState& state, const std::vector<Card>& cards);

/// Gives a task that has not been attempted another card, whose dependencies exist.
void replace_task(RunState& state, Position position, const Card& card);

/// Returns the task's new allowed paths. Refused while they would overlap another running Worker's.
Strings widen_scope(RunState& state, Position position, const Strings& paths);

/// Gives a task and its descendants a fresh start.
void retry_task(RunState& state, Position position, const std::string& note);

/// The same, with the owner's edit as its next attempt.
void edit_task(RunState& state, Position position);

/// A paused run starts nothing.
void set_paused(RunState& state, bool paused);

/// Stops what is running, as cancelling does, but the run has then failed.
void fail_run(RunState& state, const std::string& reason);

/// Gives everything that failed or was cancelled a fresh start, the run's checks too.
void retry_run(RunState& state);

/// A running task only enters the phase `cancelling`; it is cancelled when its attempt ends.
void cancel_task(RunState& state, Position position, const std::string& reason = "cancelled by the owner");
void cancel_run(RunState& state, const std::string& reason = "cancelled by the owner");

void waive_gate(RunState& state, GateId gate, const std::string& reason, const std::string& now);

/// Lets a failed run be judged again, after new evidence such as a dismissed finding.
void reconsider(RunState& state);

/// Whether a Worker's scope overlaps that of a running Worker, and whose.
std::optional<Position> overlapping_writer(const RunState& state, const Task& task);

/// In a sentence, what a task waits for or why it stands as it does.
std::string explain(const RunState& state, Position position);

} // namespace agentd::core
