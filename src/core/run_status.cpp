#include "agentd/core/run_status.hpp"

#include "agentd/core/agent_choice.hpp"
#include "agentd/core/rework.hpp"
#include "agentd/core/scheduler.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/core/unscoped.hpp"

#include <algorithm>

namespace agentd::core {
namespace {

/// What the first ready task waits for that will come by itself, or "".
std::string wait_for_any_agent(const RunState& state) {
  for (const std::string& agent : hold_on_launches(state.run).empty() ? state.tasks.wanted_agents() : Strings()) {
    if (std::string wait = wait_for_agent(state, agent); !wait.empty()) {
      return wait;
    }
  }
  return "";
}

std::string why_failed(const RunState& state) {
  if (std::string hold = hold_on_launches(state.run); !hold.empty() && state.tasks.has_launchable()) {
    return hold;
  }
  const auto causes = select(state.tasks, [&](const Task& task) {
    return task.is_stuck() && task.phase != Phase::dependency && !is_left_out(state.run, task);
  });
  if (!causes.empty()) {
    const Task& task = state.tasks[causes.front()];
    return fmt::format("{} {}: {}{}", task.id, name_of(task.status), task.reason,
                       causes.size() > 1 ? fmt::format(" (and {})", count_of(causes.size() - 1, "more task")) : "");
  }
  if (!state.run.stopped_agents.empty()) {
    return state.run.stopped_agents.begin()->second;
  }
  const auto* gate = std::ranges::find_if(k_all_gates, [&](GateId id) { return !state.run.gates[id].passed(); });
  return fmt::format("{}: {}{}", name_of(*gate), state.run.gates[*gate].reason,
                     state.run.rounds > 0 ? " (after " + count_of(state.run.rounds, "round") + " of rework)" : "");
}

std::string last_denial(const RunState& state) {
  const auto denied = std::find_if(state.approvals.rbegin(), state.approvals.rend(), [&](const Approval& approval) {
    return approval.status == ApprovalStatus::denied && approval.round == state.run.chances &&
           approval.code != k_needs_scope;
  });
  return denied == state.approvals.rend()
             ? ""
             : fmt::format("; {} ({}) was denied by {}", denied->id, denied->code, denied->decided_by);
}

std::pair<RunStatus, std::string> status_of_last_turn(const TaskGraph& tasks) {
  if (tasks.size() == 0) {
    return {RunStatus::completed, ""};
  }
  const Task& last = tasks[tasks.size() - 1];
  if (last.status == TaskStatus::cancelled) {
    return {RunStatus::cancelled, last.reason};
  }
  return {last.status == TaskStatus::completed ? RunStatus::completed : RunStatus::failed, last.reason};
}

} // namespace

std::string hold_on_launches(const Run& run, const std::string& agent) {
  if (run.paused) {
    return "the run is paused";
  }
  if (!run.queued_behind.empty()) {
    return "the run is queued behind " + run.queued_behind;
  }
  if (run.trying_base) {
    return "a check is being tried on the base commit";
  }
  if (const std::string reached = run.settings.budget.reached_by(run.spent); !reached.empty() && agent != k_owner) {
    return "the run has reached " + reached;
  }
  return std::ranges::count(run.waivers, GateId::verify, &Waiver::gate) > 0 ? "" : problem_with_reproduction(run);
}

bool is_busy(const RunState& state) {
  return state.run.verification.status == GateStatus::running || state.run.trying_base ||
         std::ranges::any_of(state.tasks.running(), [&](Position at) { return state.tasks[at].in_hand; });
}

std::pair<RunStatus, std::string> judge_status(const RunState& state) {
  const Run& run = state.run;
  if (is_busy(state) || run.branch_updating) {
    return {RunStatus::running, run.cancelling ? "cancelling" : run.paused ? "pausing" : ""};
  }
  if (run.cancelling) {
    return {run.cancel_is_failure ? RunStatus::failed : RunStatus::cancelled, run.cancel_reason};
  }
  if (!run.queued_behind.empty()) {
    return {RunStatus::running, "queued behind " + run.queued_behind};
  }
  if (run.kind != RunKind::work && state.tasks.tally().unfinished() == 0) {
    return status_of_last_turn(state.tasks);
  }
  if (run.gates[GateId::final_delivery].passed()) {
    return run.in_checkout() && !run.finishing
               ? std::pair(RunStatus::waiting, "its gates pass; it ends with its final report")
               : std::pair(RunStatus::completed, "");
  }
  if (state.tasks.size() == 0) {
    return {RunStatus::waiting, "the run has no tasks yet"};
  }
  if (run.paused) {
    return {RunStatus::waiting, "paused; `agentd resume` goes on"};
  }
  if (const std::string wait = wait_for_any_agent(state); !wait.empty()) {
    return {RunStatus::running, "waiting for " + wait};
  }
  if (const auto pending = std::ranges::count_if(state.approvals, &Approval::is_pending); pending > 0) {
    const Approval& first = *std::ranges::find_if(state.approvals, &Approval::is_pending);
    return {RunStatus::waiting, fmt::format("{} to decide: {}", count_of(pending, "approval"), first.describe())};
  }
  if (!state.tasks.claimable().empty() || !state.tasks.running().empty()) {
    return {RunStatus::waiting, "waiting for outside agents to do the attached tasks"};
  }
  if (run.in_checkout()) {
    return {RunStatus::waiting, state.tasks.launched_tally().stuck() > 0
                                    ? why_failed(state)
                                    : "final_delivery is " + run.gates[GateId::final_delivery].reason};
  }
  const auto& findings = state.serious_findings;
  if (!findings.empty() && state.tasks.tally().stuck() == 0 && run.gates[GateId::verify].passed() &&
      std::ranges::all_of(findings, [&](const Finding& finding) { return awaits_owner(state, finding); })) {
    return {RunStatus::waiting, fmt::format("{} was reworked; resolve it, or retry its Worker", findings.front().id)};
  }
  return {RunStatus::failed, why_failed(state) + last_denial(state)};
}

std::string explain(const RunState& state, Position position) {
  const Task& task = state.tasks[position];
  if (task.status == TaskStatus::running) {
    return fmt::format("{} is running attempt {}: {}", task.id, task.attempts, name_of(task.phase));
  }
  if (lacks_scope(state.run, task) && (task.status == TaskStatus::pending || task.status == TaskStatus::blocked)) {
    const Strings unmet = unmet_dependencies(state.tasks, position);
    return fmt::format("{} {}{}{}; give it a scope with {}", task.id,
                       task.is_stuck() ? "is blocked (" + task.reason + ") and " : "", k_waits_for_scope,
                       unmet.empty() ? "" : ", and for " + join_some(unmet), how_to_assign(state.run, task.id));
  }
  if (task.status != TaskStatus::pending) {
    return fmt::format("{} is {}{}", task.id, name_of(task.status), task.reason.empty() ? "" : ": " + task.reason);
  }
  if (const Strings unmet = unmet_dependencies(state.tasks, position); !unmet.empty()) {
    return fmt::format("{} waits for its dependencies: {}", task.id, join_some(unmet));
  }
  if (const auto writer = overlapping_writer(state, task)) {
    return fmt::format("{} waits for {}, whose scope overlaps its own", task.id, state.tasks[*writer].id);
  }
  if (!task.launched && state.run.queued_behind.empty()) {
    return fmt::format("{} is ready and waits for an outside agent to claim it", task.id);
  }
  if (const std::string hold = hold_on_launches(state.run); !hold.empty()) {
    return fmt::format("{} cannot start: {}", task.id, hold);
  }
  if (const auto stopped = state.run.stopped_agents.find(task.agent); stopped != state.run.stopped_agents.end()) {
    return fmt::format("{} cannot start until a retry: {}", task.id, stopped->second);
  }
  if (const std::string wait = wait_for_agent(state, task.agent); !wait.empty()) {
    return fmt::format("{} waits for {}", task.id, wait);
  }
  return fmt::format("{} waits for a free slot: max_parallel is {}", task.id, state.run.settings.max_parallel);
}

} // namespace agentd::core
