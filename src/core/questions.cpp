#include "agentd/core/questions.hpp"

#include <algorithm>

namespace agentd::core {
namespace {

bool same_question(const Approval& left, const Approval& right) {
  return left.code == right.code && left.task_id == right.task_id && left.subject == right.subject;
}

bool still_matters(const RunState& state, const Approval& question, const std::optional<Approval>& standing) {
  if (!question.is_for_owner()) {
    const auto asker = state.tasks.find(question.task_id);
    return !asker || !state.tasks[*asker].launched || state.tasks[*asker].status != TaskStatus::completed;
  }
  if (state.run.cancelling || state.run.gates[GateId::final_delivery].passed()) {
    return false;
  }
  if (question.task_id.empty()) {
    return standing && same_question(question, *standing);
  }
  const Task& task = state.tasks[state.tasks.position_of(question.task_id)];
  const bool shapes = question.kind == ApprovalKind::plan || question.kind == ApprovalKind::question;
  return (shapes ? task.phase == Phase::deciding : task.is_stuck()) && task.attempts == question.round;
}

} // namespace

void note_approval(RunState& state, const Approval& approval) {
  std::erase_if(state.approvals, [&](const Approval& other) { return other.id == approval.id; });
  if (approval.is_pending() || (approval.task_id.empty() && approval.status != ApprovalStatus::withdrawn)) {
    state.approvals.push_back(approval);
  }
}

const Approval* answer_to(const RunState& state, const Approval& question) {
  const auto found = std::ranges::find_if(state.approvals, [&](const Approval& approval) {
    return same_question(approval, question) && !approval.is_pending() &&
           (approval.status == ApprovalStatus::approved || approval.round == state.run.chances);
  });
  return found == state.approvals.end() ? nullptr : &*found;
}

bool is_pending(const RunState& state, const Approval& question) {
  return std::ranges::any_of(state.approvals, [&](const Approval& approval) {
    return approval.is_pending() && same_question(approval, question);
  });
}

std::optional<Approval> budget_question(const RunState& state) {
  const Run& run = state.run;
  const std::string reached = run.settings.budget.reached_by(run.spent);
  // It waits for the running agents to stop, so that it names the whole sum.
  const bool working =
      std::ranges::any_of(state.tasks.running(), [&](Position at) { return state.tasks[at].launched; });
  if (reached.empty() || working || !state.tasks.has_launchable()) {
    return std::nullopt;
  }
  const Budget extended = run.settings.budget.extended_past(run.spent);
  Approval question{.kind = ApprovalKind::budget,
                    .reason =
                        fmt::format("the run has reached {}; approve to go on up to {}", reached, extended.describe()),
                    .code = "run_budget",
                    .subject = run.settings.budget.describe(),
                    .round = run.chances,
                    .budget = extended};
  const Approval* answer = answer_to(state, question);
  return answer != nullptr && answer->status == ApprovalStatus::denied ? std::nullopt : std::optional(question);
}

std::vector<Approval> withdraw_moot_questions(RunState& state, const std::optional<Approval>& standing) {
  std::vector<Approval> moot;
  std::erase_if(state.approvals, [&](const Approval& approval) {
    if (!approval.is_pending() || still_matters(state, approval, standing)) {
      return false;
    }
    moot.emplace_back(approval).status = ApprovalStatus::withdrawn;
    return true;
  });
  return moot;
}

} // namespace agentd::core
