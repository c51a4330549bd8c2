#pragma once

#include "agentd/core/run_state.hpp"

// Trackers do not say which paths a task may write, so their tasks wait until the owner does.
namespace agentd::core {

constexpr const char* k_needs_scope = "needs_scope";
constexpr const char* k_waits_for_scope = "waits for a scope";

inline bool is_from_tracker(const Run& run) {
  return run.imported && !run.in_checkout();
}

inline bool lacks_scope(const Run& run, const Task& task) {
  return is_from_tracker(run) && task.role == Role::worker && task.allowed_paths.empty();
}

/// It was cancelled before it became part of the run's work, and so holds no gate.
inline bool is_left_out(const Run& run, const Task& task) {
  return task.status == TaskStatus::cancelled && lacks_scope(run, task);
}

/// The command that gives a task its scope.
std::string how_to_assign(const Run& run, const std::string& task_id);

/// Throws `scope_needed`.
void require_scope(const Run& run, const Task& task);

/// The question that stands while any task is still to get a scope.
std::optional<Approval> scope_question(const RunState& state);

/// Cancels the tasks that are still to get one.
void leave_out_unscoped(RunState& state);

} // namespace agentd::core
