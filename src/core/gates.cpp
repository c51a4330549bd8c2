#include "agentd/core/gates.hpp"

#include "agentd/core/change_review.hpp"
#include "agentd/core/leading.hpp"
#include "agentd/core/rework.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/core/unscoped.hpp"

#include <algorithm>

namespace agentd::core {
namespace {

using enum GateStatus;

/// Of two statuses, the one that a gate made of both has.
GateStatus combine(GateStatus left, GateStatus right) {
  if (left == failed || right == failed) {
    return failed;
  }
  if (left == right) {
    return left;
  }
  return left == running || right == running ? running : pending;
}

/// If all were left out they still count, since an empty run never passes.
Tally without_left_out(const RunState& state, Role role) {
  Tally tally = state.tasks.tally(role);
  if (role == Role::worker && is_from_tracker(state.run) && tally.with(TaskStatus::cancelled) < tally.total()) {
    tally.by_status.at(static_cast<std::size_t>(TaskStatus::cancelled)) -=
        static_cast<int>(select(state.tasks, [&](const Task& task) { return is_left_out(state.run, task); }).size());
  }
  return tally;
}

Gate role_gate(const RunState& state, Role role) {
  const Tally tally = without_left_out(state, role);
  const std::string noun = name_of(role);
  if (tally.total() == 0) {
    return {passed, Basis::none, "the run has no " + noun};
  }
  // agentd sees a Worker's change and a command's exit status; what an agent concludes is its word.
  const bool seen = role == Role::worker
                        ? !(state.run.in_checkout() || state.run.imported) || tally.launched == tally.total()
                        : tally.commands == tally.total();
  const Basis basis = seen ? Basis::observed : Basis::reported;
  const std::string all = count_of(tally.total(), noun);
  const int lapsed = tally.lapsed(state.run.tree);
  const int complete = tally.with(TaskStatus::completed) - lapsed;
  if (tally.stuck() > 0) {
    return {failed, basis, fmt::format("{} of {} did not complete", tally.stuck(), all)};
  }
  if (lapsed > 0) {
    return {pending, basis, fmt::format("the tree changed after the verdict of {}", count_of(lapsed, noun))};
  }
  const bool started = complete > 0 || tally.with(TaskStatus::running) > 0;
  const GateStatus status = complete == tally.total() ? passed : started ? running : pending;
  return {status, basis, fmt::format("{} of {} complete", complete, all)};
}

/// The writer of a report is added only once the searching is over.
Gate workers_gate(const RunState& state) {
  if (state.tasks.tally(Role::researcher).total() > 0 && state.tasks.tally(Role::worker).total() == 0) {
    return {pending, Basis::observed, "the report has not been begun"};
  }
  return role_gate(state, Role::worker);
}

/// The Reviewers' gate, with the Leader's verdicts on each deliverable.
Gate with_acceptances(Gate reviewers, const TaskGraph& tasks) {
  Tally reviews = tasks.tally(Role::leader);
  if (const auto answer = final_answer_of(tasks)) {
    --reviews.by_status.at(static_cast<std::size_t>(tasks[*answer].status));
  }
  if (reviews.total() == 0) {
    return reviewers;
  }
  const int accepted = reviews.with(TaskStatus::completed);
  const GateStatus status = reviews.stuck() > 0                                ? failed
                            : accepted == reviews.total()                      ? passed
                            : accepted + reviews.with(TaskStatus::running) > 0 ? running
                                                                               : pending;
  const std::string reason = fmt::format("{} of {} accepted", accepted, count_of(reviews.total(), "deliverable"));
  return reviewers.basis == Basis::none
             ? Gate{status, Basis::reported, reason}
             : Gate{combine(status, reviewers.status), Basis::reported, reviewers.reason + "; " + reason};
}

Gate review_gate(const RunState& state) {
  Gate gate = with_acceptances(role_gate(state, Role::reviewer), state.tasks);
  if (state.serious_findings.empty()) {
    return gate;
  }
  Strings ids;
  for (const Finding& finding : state.serious_findings) {
    ids.push_back(finding.id);
  }
  return {failed, gate.basis == Basis::none ? Basis::reported : gate.basis,
          fmt::format("{} open: {}", count_of(ids.size(), "P0 or P1 finding"), join_some(ids))};
}

Gate checks_gate(const Run& run) {
  const Verification& verification = run.verification;
  const std::string checks = run.research ? "the citation check" : count_of(run.settings.verify.size(), "check");
  if (std::string problem = problem_with_reproduction(run); !problem.empty()) {
    return {failed, Basis::observed, std::move(problem)};
  }
  if (verification.tree != run.tree || verification.status == pending ||
      (!run.settings.reproduce.empty() && on_base(run, run.settings.reproduce) == nullptr)) {
    return {pending, Basis::observed, checks + " not yet run on the present tree"};
  }
  if (const Check* failure = first_failure(verification.checks)) {
    const Check* base = failure->command == run.settings.reproduce ? nullptr : on_base(run, failure->command);
    const bool old = base != nullptr && base->status == CheckStatus::failed;
    return {failed, Basis::observed, failure->describe() + (old ? "; it fails on the base commit too" : "")};
  }
  return {verification.status, Basis::observed,
          checks + (verification.status == passed ? " passed on the present tree" : " running")};
}

Gate verify_gate(const RunState& state) {
  Gate verifiers = role_gate(state, Role::verifier);
  if (state.run.settings.verify.empty()) {
    if (verifiers.basis == Basis::none) {
      verifiers.reason = "not verified: the run has no verify command and no Verifier";
    }
    return verifiers;
  }
  Gate checks = checks_gate(state.run);
  if (verifiers.basis != Basis::none) {
    checks.status = combine(checks.status, verifiers.status);
    checks.reason += "; " + verifiers.reason;
  }
  return checks;
}

Gate checkout_audit_gate(const Run& run) {
  const AuditVerdict& audit = run.audit;
  if (audit.tree.empty()) {
    return {pending, Basis::observed, "the checkout has not been audited yet"};
  }
  if (!audit.current) {
    return {pending, audit.basis,
            audit.tree == run.tree ? "tasks or untracked secrets changed after the last audit"
                                   : "the files changed after the last audit"};
  }
  return {audit.ok ? passed : failed, audit.basis, audit.reason};
}

Gate audit_gate(const RunState& state) {
  const Tally& all = state.tasks.tally();
  if (all.violated_and_stuck > 0) {
    return {failed, Basis::observed,
            fmt::format("the last attempt of {} broke the audit and was not merged",
                        count_of(all.violated_and_stuck, "task"))};
  }
  if (all.violated > 0) {
    return {running, Basis::observed, count_of(all.violated, "task") + " broke the audit and will try again"};
  }
  if (state.run.in_checkout()) {
    return checkout_audit_gate(state.run);
  }
  if (all.total() == 0) {
    return {pending, Basis::none, "there is nothing to audit yet"};
  }
  if (workers_can_run(state)) {
    const bool started =
        state.tasks.tally(Role::worker).with(TaskStatus::pending) < state.tasks.tally(Role::worker).total();
    return {started ? running : pending, Basis::observed, "each attempt is audited as it ends"};
  }
  if (is_change_review(state.run)) {
    return {passed, Basis::observed, "the Reviewers changed nothing; the change under review was not audited"};
  }
  return {passed, Basis::observed,
          state.run.tree == state.run.base_tree ? "nothing was changed"
                                                : "every merged change is within its card's scope"};
}

Gate delivery_gate(const RunState& state, const Gates& gates) {
  if (state.tasks.size() == 0) {
    return {pending, Basis::none, "the run has no tasks"};
  }
  const Basis basis = state.run.imported ? Basis::reported : Basis::observed;
  Strings failing;
  Strings open;
  for (const GateId id : k_all_gates) {
    if (id != GateId::final_delivery && !gates[id].passed()) {
      (gates[id].status == failed ? failing : open).push_back(name_of(id));
    }
  }
  // A waiver of the task that blocks the answer also does without the answer.
  const bool has_waiver = std::ranges::any_of(gates.in_order, &Gate::waived);
  if (const auto answer = final_answer_of(state.tasks);
      answer && state.tasks[*answer].status != TaskStatus::completed &&
      !(has_waiver && state.tasks[*answer].phase == Phase::dependency)) {
    (state.tasks[*answer].is_stuck() ? failing : open).emplace_back("the final answer");
  }
  if (!failing.empty()) {
    return {failed, basis, "held by " + join(failing)};
  }
  if (!open.empty()) {
    return {pending, basis, "waiting for " + join(open)};
  }
  return {passed, basis,
          gates[GateId::verify].basis == Basis::none ? "the other gates pass, but the result is not verified"
                                                     : "the other five gates pass"};
}

Gate with_waiver(Gate gate, GateId id, const Run& run) {
  const auto waiver = std::ranges::find_if(run.waivers, [&](const Waiver& candidate) {
    return candidate.gate == id && candidate.tree == run.tree && candidate.untracked_mark == run.untracked_mark;
  });
  if (gate.passed() || waiver == run.waivers.end()) {
    return gate;
  }
  return {passed, Basis::reported, "waived by the owner: " + waiver->reason, true};
}

} // namespace

bool workers_can_run(const RunState& state) {
  return state.tasks.tally(Role::worker).unfinished() > 0;
}

Gates judge_gates(const RunState& state) {
  Gates gates;
  if (state.run.kind != RunKind::work) {
    gates.in_order.fill(
        {.reason = state.run.is_chat() ? "a conversation delivers nothing" : "a thread delivers nothing"});
    return gates;
  }
  if (is_being_planned(state)) {
    gates.in_order.fill({.reason = "no plan has been approved yet"});
    return gates;
  }
  const auto set = [&](GateId id, Gate gate) { gates[id] = with_waiver(std::move(gate), id, state.run); };
  set(GateId::explorers, role_gate(state, state.run.research ? Role::researcher : Role::explorer));
  set(GateId::workers, workers_gate(state));
  set(GateId::review, review_gate(state));
  set(GateId::verify, verify_gate(state));
  set(GateId::scope_audit, audit_gate(state));
  set(GateId::final_delivery, delivery_gate(state, gates));
  return gates;
}

} // namespace agentd::core
