#include "agentd/core/scheduler.hpp"

#include "agentd/core/agent_choice.hpp"
#include "agentd/core/gates.hpp"
#include "agentd/core/leading.hpp"
#include "agentd/core/questions.hpp"
#include "agentd/core/rework.hpp"
#include "agentd/core/run_status.hpp"
#include "agentd/core/scope.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/core/unscoped.hpp"

#include <algorithm>

namespace agentd::core {
namespace {

int launched_and_running(const TaskGraph& tasks) {
  return static_cast<int>(std::ranges::count_if(tasks.running(), [&](Position at) { return tasks[at].launched; }));
}

/// A verdict against an old tree lapses like one for it: rework may have mended what a Verifier found.
void refresh_lapsed_verdicts(RunState& state) {
  TaskGraph& tasks = state.tasks;
  const Run& run = state.run;
  // In a shared checkout the tree may change back, so an outside agent's verdict is kept; its gate still lapses.
  const Tally& concerned = run.in_checkout() ? tasks.launched_tally() : tasks.tally();
  if (concerned.lapsed(run.tree) == 0 &&
      (concerned.stuck() == 0 || tasks.tally(Role::reviewer).stuck() + tasks.tally(Role::verifier).stuck() == 0)) {
    return;
  }
  const auto lapsed = select(tasks, [&](const Task& task) {
    const bool has_verdict = task.status == TaskStatus::completed || task.status == TaskStatus::failed ||
                             (task.status == TaskStatus::blocked && task.phase != Phase::dependency);
    return task.judges_tree() && has_verdict && task.tree != run.tree && (task.launched || !run.in_checkout());
  });
  for (const Position position : lapsed) {
    restart_with_blocked(tasks, position, "the tree changed after its verdict");
  }
}

void try_on_base(Run& run, const std::string& command, Decisions& decisions) {
  run.trying_base = true;
  decisions.try_on_base = command;
}

/// The final answer speaks of a result that has passed, so it waits for the checks and for any rework.
bool holds_final_answer(const RunState& state) {
  const auto answer = final_answer_of(state.tasks);
  if (!answer || !state.tasks.is_ready(*answer) || state.tasks[*answer].by_owner) {
    return false;
  }
  const Gates gates = judge_gates(state);
  return !gates[GateId::review].passed() || !gates[GateId::verify].passed();
}

void launch_ready(RunState& state, Decisions& decisions) {
  TaskGraph& tasks = state.tasks;
  while (tasks.has_launchable() && launched_and_running(tasks) < state.run.settings.max_parallel) {
    Strings agents = tasks.wanted_agents();
    std::erase_if(agents, [&](const std::string& agent) {
      return !hold_on_launches(state.run, agent).empty() || !available_agent(state, agent);
    });
    // Tasks that queue for one scope mostly come in a row, and compiling it for each would be most of the work.
    const Task* last = nullptr;
    std::optional<Position> writer;
    const auto next = tasks.next_launchable(agents, [&](const Task& task) {
      const bool same = last != nullptr && last->role == task.role && last->allowed_paths == task.allowed_paths;
      last = &task;
      return writer = same ? writer : overlapping_writer(state, task);
    });
    if (!next || (next == final_answer_of(tasks) && holds_final_answer(state))) {
      return;
    }
    if (const Task& task = tasks[*next]; !task.by_owner && available_agent(state, task.agent) != task.agent) {
      state.run.stand_ins[task.id] = available_agent(state, task.agent).value_or(task.agent);
    }
    set_status(tasks, *next, TaskStatus::running, "", Phase::preparing);
    tasks.update(*next, [](Task& task) {
      ++task.attempts;
      task.in_hand = true;
    });
    decisions.launch.push_back(*next);
  }
}

bool needs_verification(const RunState& state) {
  const Run& run = state.run;
  const bool current = run.verification.tree == run.tree && run.verification.status != GateStatus::pending;
  // Checks in the user's checkout run only when asked for.
  const bool due = !run.in_checkout() && !current && state.tasks.size() > 0 && !workers_can_run(state) &&
                   run.gates[GateId::workers].passed() && !run.gates[GateId::verify].waived;
  return !run.settings.verify.empty() && !run.paused && run.verification.status != GateStatus::running &&
         (due || run.checks_requested);
}

/// Before and after an outside agent's work, the claim is the engine's to carry on.
void take_up_claims(TaskGraph& tasks, Decisions& decisions) {
  for (const Position position : tasks.running()) {
    if (!tasks[position].in_hand && tasks[position].phase != Phase::working) {
      decisions.continue_claims.push_back(position);
    }
  }
  for (const Position position : decisions.continue_claims) {
    tasks.update(position, [](Task& task) { task.in_hand = true; });
  }
}

void start_work(RunState& state, Decisions& decisions) {
  Run& run = state.run;
  if (!workers_can_run(state)) {
    refresh_lapsed_verdicts(state);
  }
  if (const std::string& command = run.settings.reproduce;
      !command.empty() && !run.trying_base && !run.paused && on_base(run, command) == nullptr) {
    try_on_base(run, command, decisions);
  }
  launch_ready(state, decisions);
  run.gates = judge_gates(state);
  if (needs_verification(state)) {
    run.verification = {run.verification.number + 1, run.tree, GateStatus::running};
    run.checks_requested = false;
    decisions.verify = true;
  }
}

bool has_task_of_stopped_agent(const RunState& state) {
  return !state.run.stopped_agents.empty() && !select(state.tasks, [&](const Task& task) {
                                                 return task.is_stuck() &&
                                                        state.run.stopped_agents.contains(task.agent);
                                               }).empty();
}

/// Rework waits until all verdicts are in, so that a Worker hears of everything at once. Returns the question that
/// holds it up, if there is one.
std::optional<Approval> send_workers_back(RunState& state, Decisions& decisions) {
  if (state.run.kind != RunKind::work || is_busy(state) ||
      state.tasks.tally().unfinished() > (holds_final_answer(state) ? 1 : 0) || has_task_of_stopped_agent(state)) {
    return std::nullopt;
  }
  const Rework rework = plan_rework(state);
  if (state.run.paused) {
    return rework.question;
  }
  if (!rework.try_on_base.empty()) {
    try_on_base(state.run, rework.try_on_base, decisions);
  }
  if (!rework.feedback.empty()) {
    ++state.run.rounds;
    append_new(state.run.reworked, rework.findings);
    for (const auto& entry : rework.feedback) {
      restart(state.tasks, {entry.first}, fmt::format("sent back for rework, round {}", state.run.rounds));
      state.tasks.update(entry.first, [&](Task& task) { task.feedback = entry.second; });
      if (const auto review = review_of(state.tasks, entry.first)) {
        restart_with_blocked(state.tasks, *review, "");
      }
    }
    start_work(state, decisions);
  }
  return rework.question;
}

} // namespace

std::optional<Position> overlapping_writer(const RunState& state, const Task& task) {
  if (task.role != Role::worker || state.tasks.running().empty()) {
    return std::nullopt;
  }
  const PathSet scope(task.allowed_paths);
  for (const Position position : state.tasks.running()) {
    const Task& other = state.tasks[position];
    if (other.role == Role::worker && other.id != task.id && scope.overlaps(PathSet(other.allowed_paths))) {
      return position;
    }
  }
  return std::nullopt;
}

Decisions advance(RunState& state) {
  Run& run = state.run;
  Decisions decisions;
  if (run.has_ended()) {
    return decisions; // Its verdicts are frozen with its tree.
  }
  std::optional<Approval> question;
  if (!run.cancelling && run.queued_behind.empty()) {
    start_work(state, decisions);
    question = send_workers_back(state, decisions);
    question = question ? question : budget_question(state);
    question = question ? question : scope_question(state);
  }
  take_up_claims(state.tasks, decisions);
  run.gates = judge_gates(state);
  if (run.gates[GateId::final_delivery].passed() && !run.changed_files() && !run.branch_dropped &&
      !run.branch().empty() && !run.cancelling) {
    run.branch_dropped = run.branch_stale = true;
  }
  if (run.branch_stale && !run.branch_updating && !run.in_checkout() && run.kind == RunKind::work) {
    run.branch_stale = false;
    run.branch_updating = decisions.update_branch = true;
  }
  decisions.withdrawn = withdraw_moot_questions(state, question);
  if (question && !is_pending(state, *question) && !run.gates[GateId::final_delivery].passed()) {
    decisions.ask = question;
    return decisions;
  }
  std::tie(run.status, run.reason) = judge_status(state);
  run.finishing = false;
  run.paused = run.paused && !run.has_ended();
  run.counts["total"] = state.tasks.tally().total();
  for (std::size_t status = 0; status < enum_names(TaskStatus{}).size(); ++status) {
    run.counts[name_of(static_cast<TaskStatus>(status))] = state.tasks.tally().by_status.at(status);
  }
  return decisions;
}

AttemptStatus finish_attempt(RunState& state, Position position, const Outcome& outcome) {
  const bool cancelled = state.tasks[position].phase == Phase::cancelling;
  const AttemptStatus status = cancelled ? AttemptStatus::cancelled : outcome.status;
  state.tasks.update(position, [&](Task& task) {
    task.phase = Phase::none;
    task.reason = cancelled ? task.reason : outcome.reason;
    task.violated = outcome.violated;
    task.tree = task.judges_tree() ? outcome.tree : "";
    task.in_hand = false;
    task.lease.clear();
    task.holder.clear();
    switch (status) {
    case AttemptStatus::completed:
      task.status = outcome.awaits_decision ? TaskStatus::blocked : TaskStatus::completed;
      task.phase = outcome.awaits_decision ? Phase::deciding : Phase::none;
      task.feedback.clear();
      break;
    case AttemptStatus::failed:
      ++task.failures;
      task.status =
          outcome.worth_retrying && task.failures < task.max_attempts ? TaskStatus::pending : TaskStatus::failed;
      task.feedback = outcome.feedback;
      break;
    case AttemptStatus::blocked:
      task.status = TaskStatus::blocked;
      task.feedback = outcome.feedback;
      break;
    case AttemptStatus::cancelled:
      task.status = TaskStatus::cancelled;
      break;
    case AttemptStatus::running:
    case AttemptStatus::interrupted: // Not the task's doing, so it uses up nothing.
      task.status = TaskStatus::pending;
      break;
    }
  });
  if (state.tasks[position].is_stuck()) {
    block_descendants(state.tasks, position);
  } else {
    block_if_dependency_stuck(state.tasks, position);
  }
  state.run.stand_ins.erase(state.tasks[position].id);
  state.run.audit.current = false;
  state.run.branch_stale = true; // Also after a failure: the agent may have moved the ref.
  return status;
}

void move_tip(RunState& state, const std::string& commit, const std::string& tree) {
  state.run.tip = commit;
  state.run.tree = tree;
  state.run.audit.current = false;
  state.run.branch_stale = true;
}

} // namespace agentd::core
