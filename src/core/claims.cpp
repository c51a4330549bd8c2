#include "agentd/core/claims.hpp"

#include "agentd/core/scheduler.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/core/unscoped.hpp"
#include "agentd/util/error.hpp"

namespace agentd::core {
namespace {

void require_attached(const Task& task) {
  if (task.launched) {
    throw conflict("task_launched", fmt::format("agentd runs {} itself; follow it with wait_for_events", task.id));
  }
}

void require_claimable(const RunState& state, Position position, const Claim& claim) {
  const Task& task = state.tasks[position];
  require_attached(task);
  require_scope(state.run, task);
  if (!state.run.queued_behind.empty()) {
    throw conflict("run_queued", fmt::format("{} is queued behind {}; wait_for_events returns when it starts",
                                             state.run.id, state.run.queued_behind));
  }
  if (state.run.paused && !claim.lease.empty()) {
    throw conflict("run_paused",
                   fmt::format("the owner has paused {}; wait_for_events returns when it goes on", state.run.id));
  }
  if (task.status == TaskStatus::running) {
    throw conflict("already_claimed",
                   fmt::format("{} is already claimed; find another task with list_tasks ready=true", task.id));
  }
  const bool lapsed = task.judges_tree() && task.tree != state.run.tree;
  if (task.status == TaskStatus::cancelled ||
      (task.status == TaskStatus::completed && !claim.lease.empty() && !lapsed)) {
    throw conflict("task_ended", fmt::format("{} is {}; to do it again, set it to pending with update_task_status",
                                             task.id, name_of(task.status)));
  }
  if (const Strings unmet = unmet_dependencies(state.tasks, position); !unmet.empty()) {
    throw conflict("not_ready", fmt::format("{} depends on {}; complete that first", task.id, join_some(unmet)));
  }
  if (const auto writer = claim.lease.empty() ? std::nullopt : overlapping_writer(state, task)) {
    throw conflict("scope_busy",
                   fmt::format("the scope of {} overlaps that of {}, which is running; claim it once that has ended",
                               task.id, state.tasks[*writer].id));
  }
}

} // namespace

void claim_task(RunState& state, Position position, const Claim& claim) {
  require_open(state.run);
  require_claimable(state, position, claim);
  state.run.status = RunStatus::running;
  if (state.tasks[position].is_stuck()) {
    restart_with_blocked(state.tasks, position, "");
  }
  set_status(state.tasks, position, TaskStatus::running, "", claim.in_worktree ? Phase::preparing : Phase::working);
  state.tasks.update(position, [&](Task& task) {
    ++task.attempts;
    task.lease = claim.lease;
    task.holder = claim.holder;
  });
}

void require_holder(const Task& task, const std::string& lease, const std::string& holder) {
  require_attached(task);
  const bool at_work = task.status == TaskStatus::running && task.phase == Phase::working;
  if (!lease.empty() && (!at_work || lease != task.lease)) {
    throw conflict(
        "lease_lost",
        fmt::format("that lease on {} has ended, so this is refused; call claim_task again if the task is still open",
                    task.id));
  }
  if (!at_work) {
    throw conflict("task_busy",
                   fmt::format("{} is {}; look again with get_task", task.id,
                               task.status == TaskStatus::running ? name_of(task.phase) : name_of(task.status)));
  }
  if (lease.empty() && !task.lease.empty() && (holder.empty() || holder != task.holder)) {
    throw conflict("lease_held",
                   fmt::format("another agent holds {}; if that is you, pass the lease that claim_task gave", task.id));
  }
}

void close_claim(RunState& state, Position position, const std::string& reason) {
  set_status(state.tasks, position, TaskStatus::running, reason, Phase::auditing);
}

void give_back(RunState& state, Position position, const std::string& reason) {
  const Task& task = state.tasks[position];
  require_open(state.run);
  if (task.status == TaskStatus::running) {
    require_holder(task, task.lease, "");
    close_claim(state, position, reason.empty() ? "the claim was given up" : reason);
  } else {
    state.run.status = RunStatus::running;
    restart_with_blocked(state.tasks, position, reason);
  }
}

} // namespace agentd::core
