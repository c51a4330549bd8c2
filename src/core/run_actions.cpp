#include "agentd/core/leading.hpp"
#include "agentd/core/scheduler.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/core/unscoped.hpp"
#include "agentd/util/error.hpp"

#include <algorithm>

// What people and main agents can do to a run. The scheduler then advances it.
namespace agentd::core {
namespace {

void reopen(Run& run) {
  if (run.landing) {
    throw conflict("run_landed", fmt::format("{} has been landed; start a new run for further work", run.id));
  }
  if (run.in_checkout() && run.has_ended()) {
    require_open(run); // The checkout has moved on, so its baseline says nothing any more.
  }
  if (run.cancelling && !run.has_ended()) {
    throw conflict("run_cancelling", fmt::format("{} is being cancelled; wait until it has stopped", run.id));
  }
  run.status = RunStatus::running;
  run.cancelling = run.cancel_is_failure = false;
}

void watch_blocked_paths(Run& run, const Card& card) {
  if (run.in_checkout() && !card.blocked_paths.empty()) {
    append_new(run.blocked_by_cards, card.blocked_paths);
  }
}

void give_another_chance(Run& run) {
  reopen(run);
  run.rounds = 0;
  ++run.chances;
  run.base_checks.clear();
  run.stopped_agents.clear();
  if (run.verification.status == GateStatus::failed) {
    run.verification = {run.verification.number};
  }
}

} // namespace

void add_tasks(RunState& state, const std::vector<Card>& cards) {
  if (state.run.status == RunStatus::cancelled) {
    throw conflict("run_ended", fmt::format("{} was cancelled; retry it or start a new run", state.run.id));
  }
  require_addable(state, cards);
  reopen(state.run);
  std::vector<Task> tasks;
  tasks.reserve(cards.size());
  for (const Card& card : cards) {
    tasks.push_back(make_task(card, state.run.settings.max_attempts));
    watch_blocked_paths(state.run, card);
  }
  const Position first = state.tasks.size();
  state.tasks.add(std::move(tasks));
  for (Position position = first; position < state.tasks.size(); ++position) {
    block_if_dependency_stuck(state.tasks, position);
  }
}

void replace_task(RunState& state, Position position, const Card& card) {
  TaskGraph& tasks = state.tasks;
  if (tasks[position].attempts > 0) {
    throw conflict("duplicate_id",
                   fmt::format("the task \"{}\" has been attempted, so its card is fixed; choose another id", card.id));
  }
  const std::vector<Position> below = tasks.descendants(position);
  for (const std::string& id : card.dependencies) {
    if (id == card.id || std::ranges::binary_search(below, tasks.position_of(id))) {
      throw bad_input("dependency_cycle", fmt::format("dependency cycle: {0} -> {1}{2}", card.id, id,
                                                      id == card.id ? "" : " -> ... -> " + card.id));
    }
  }
  reopen(state.run);
  watch_blocked_paths(state.run, card);
  tasks.replace(position, make_task(card, state.run.settings.max_attempts));
  restart_with_blocked(tasks, position, "");
}

Strings widen_scope(RunState& state, Position position, const Strings& paths) {
  Task widened = state.tasks[position];
  append_new(widened.allowed_paths, paths);
  const bool was_alone = !overlapping_writer(state, state.tasks[position]);
  if (const auto writer = overlapping_writer(state, widened);
      writer && was_alone && widened.status == TaskStatus::running) {
    throw conflict("scope_busy",
                   fmt::format("those paths overlap the scope of {}, which is running; approve once it has ended",
                               state.tasks[*writer].id));
  }
  state.tasks.update(position, [&](Task& task) { task.allowed_paths = widened.allowed_paths; });
  return widened.allowed_paths;
}

void retry_task(RunState& state, Position position, const std::string& note) {
  TaskGraph& tasks = state.tasks;
  require_repeatable(state, position);
  for (const std::string& id : tasks[position].dependencies) {
    if (tasks[tasks.position_of(id)].is_stuck()) {
      throw conflict("dependency_stuck",
                     fmt::format("{} depends on {}, which did not complete; retry that first", tasks[position].id, id));
    }
  }
  std::vector<Position> affected = tasks.descendants(position);
  affected.push_back(position);
  for (const Position other : affected) {
    if (tasks[other].status == TaskStatus::running) {
      throw conflict("task_running", fmt::format("{} is running; wait for it or cancel it first", tasks[other].id));
    }
  }
  give_another_chance(state.run);
  restart(tasks, affected, "");
  if (!note.empty()) {
    tasks.update(position, [&](Task& task) { task.feedback = trim(task.feedback + "\n\nThe owner adds: " + note); });
  }
}

void edit_task(RunState& state, Position position) {
  if (shapes_plan(state.tasks[position].role)) {
    throw bad_input("invalid_argument", "a plan is edited as it is approved: `agentd approve ID --plan FILE`");
  }
  if (const Task& task = state.tasks[position]; !task.reviews.empty()) {
    throw bad_input(
        "invalid_argument",
        fmt::format("a review cannot be edited; edit {0} itself, or send it back with `agentd retry {0} --note TEXT`",
                    task.reviews));
  }
  require_scope(state.run, state.tasks[position]);
  retry_task(state, position, "");
  state.tasks.update(position, [](Task& task) { task.by_owner = task.launched = true; });
}

void set_paused(RunState& state, bool paused) {
  Run& run = state.run;
  if (run.has_ended() || run.cancelling) {
    throw conflict("run_ended", fmt::format("{} has ended; `agentd retry` starts it again", run.id));
  }
  run.paused = paused;
}

void fail_run(RunState& state, const std::string& reason) {
  cancel_run(state, reason);
  state.run.cancel_is_failure = true;
}

void retry_run(RunState& state) {
  const auto stuck = select(state.tasks, [&](const Task& task) {
    return task.is_stuck() && (task.phase == Phase::dependency || !lacks_scope(state.run, task));
  });
  const bool asks = std::ranges::any_of(state.approvals, [](const Approval& approval) {
    return approval.is_pending() && approval.kind == ApprovalKind::blocker;
  });
  if (stuck.empty() && !asks && state.run.status != RunStatus::failed && state.run.status != RunStatus::cancelled) {
    throw conflict("nothing_to_retry",
                   fmt::format("nothing in {} has failed; name a task to run it again", state.run.id));
  }
  give_another_chance(state.run);
  restart(state.tasks, stuck, "");
}

void cancel_task(RunState& state, Position position, const std::string& reason) {
  const Task& task = state.tasks[position];
  if (task.status == TaskStatus::running) {
    set_status(state.tasks, position, TaskStatus::running, reason, Phase::cancelling);
  } else if (task.status == TaskStatus::pending || task.phase == Phase::deciding) {
    set_status(state.tasks, position, TaskStatus::cancelled, reason);
    block_descendants(state.tasks, position);
  } else if (task.status != TaskStatus::cancelled) {
    throw conflict("task_ended", fmt::format("{} is already {}", task.id, name_of(task.status)));
  }
}

void cancel_run(RunState& state, const std::string& reason) {
  if (state.run.status == RunStatus::cancelled) {
    return;
  }
  if (state.run.has_ended()) {
    throw conflict("run_ended", fmt::format("{} has already {}", state.run.id, name_of(state.run.status)));
  }
  state.run.cancelling = true;
  state.run.paused = false;
  state.run.cancel_reason = reason;
  for (Position position = 0; position < state.tasks.size(); ++position) {
    if (state.tasks[position].status == TaskStatus::running) {
      cancel_task(state, position, reason);
    } else if (state.tasks[position].status == TaskStatus::pending || state.tasks[position].phase == Phase::deciding) {
      set_status(state.tasks, position, TaskStatus::cancelled, reason);
    }
  }
}

void waive_gate(RunState& state, GateId gate, const std::string& reason, const std::string& now) {
  Run& run = state.run;
  if (state.tasks.size() == 0) {
    throw conflict("empty_run", "a run with no tasks never passes");
  }
  if (run.status == RunStatus::cancelled) {
    throw conflict("run_ended", fmt::format("{} was cancelled; retry it first", run.id));
  }
  if (is_being_planned(state)) {
    throw conflict("not_planned", fmt::format("{} has no approved plan yet, so there is nothing to waive", run.id));
  }
  if (run.gates[gate].passed()) {
    throw conflict("gate_passed", fmt::format("{} already passes: {}", name_of(gate), run.gates[gate].reason));
  }
  run.waivers.push_back({gate, reason, run.gates[gate].reason, run.tree, now, run.untracked_mark});
  reconsider(state);
}

void reconsider(RunState& state) {
  if (state.run.status == RunStatus::failed) {
    state.run.status = RunStatus::running;
  }
}

} // namespace agentd::core
