#include "agentd/core/unscoped.hpp"

#include "agentd/core/task_moves.hpp"
#include "agentd/util/error.hpp"

namespace agentd::core {
namespace {

std::vector<Position> still_to_scope(const RunState& state) {
  return select(state.tasks, [&](const Task& task) {
    return lacks_scope(state.run, task) && (task.status == TaskStatus::pending || task.status == TaskStatus::blocked);
  });
}

} // namespace

std::string how_to_assign(const Run& run, const std::string& task_id) {
  return fmt::format("`agentd assign {}/{} --path PATTERN [--agent NAME]`", run.id, task_id);
}

void require_scope(const Run& run, const Task& task) {
  if (lacks_scope(run, task)) {
    throw conflict("scope_needed", fmt::format("{} was imported and has no scope yet; the owner gives it one with {}",
                                               task.id, how_to_assign(run, task.id)));
  }
}

std::optional<Approval> scope_question(const RunState& state) {
  if (!is_from_tracker(state.run) || still_to_scope(state).empty()) {
    return std::nullopt;
  }
  return Approval{.kind = ApprovalKind::blocker,
                  .reason =
                      fmt::format("imported tasks wait for a scope: give one with {}, or deny to leave the rest out",
                                  how_to_assign(state.run, "TASK")),
                  .code = k_needs_scope,
                  .round = state.run.chances};
}

void leave_out_unscoped(RunState& state) {
  const std::vector<Position> rest = still_to_scope(state);
  for (const Position position : rest) {
    set_status(state.tasks, position, TaskStatus::cancelled, "left out: it was given no scope");
  }
  for (const Position position : rest) {
    block_descendants(state.tasks, position);
  }
}

} // namespace agentd::core
