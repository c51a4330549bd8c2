#include "agentd/engine/approvals.hpp"

#include "agentd/core/json.hpp"
#include "agentd/core/leading.hpp"
#include "agentd/core/questions.hpp"
#include "agentd/core/spending.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/core/unscoped.hpp"
#include "agentd/engine/chat.hpp"
#include "agentd/engine/plan_approval.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {
namespace {

using core::ApprovalKind;
using core::ApprovalStatus;

void require_grantable(const core::Approval& request, const core::Card& card, const core::Run& run) {
  if (request.kind == ApprovalKind::skill) {
    if (std::ranges::any_of(card.forbidden_skills,
                            [&](const auto& skill) { return lower(skill) == lower(request.requested_skill); })) {
      throw forbidden(
          fmt::format("the card of {} forbids the skill {}; go on without it", card.id, request.requested_skill));
    }
    return;
  }
  if (card.role != core::Role::worker) {
    throw forbidden(fmt::format("{} is read-only, and no approval changes a role; record a finding instead", card.id));
  }
  const core::Scope scope(card.allowed_paths, card.blocked_paths, run.settings.exemptions);
  for (const std::string& path : request.scope) {
    if (scope.blocks(path)) {
      throw forbidden(
          fmt::format("{} is a blocked path, which no approval opens; go on without it, or report blocked", path));
    }
  }
}

void widen_card(RunEdit& edit, const core::Approval& approval) {
  const core::PathSet asked(approval.scope);
  for (const std::string& path : approval.approved_scope) {
    if (!contains(approval.scope, path) && (!asked.contains(path) || path.find_first_of("*?{") != std::string::npos)) {
      throw bad_input("invalid_argument",
                      fmt::format("{} was not asked for; approve some of {}", path, join(approval.scope)));
    }
  }
  store::TaskRecord record = edit.transaction.task(edit.run.id, approval.task_id);
  if (core::lacks_scope(edit.run, record.task) && record.task.status == core::TaskStatus::pending) {
    core::set_status(edit.state.tasks, record.position, core::TaskStatus::pending, "");
  }
  record.card.allowed_paths = core::widen_scope(edit.state, record.position, approval.approved_scope);
  edit.transaction.save_card(edit.run.id, record);
}

void name_worker(core::Approval& approval, const std::string& named) {
  if (approval.choices.empty() && !named.empty()) {
    throw bad_input("invalid_argument", fmt::format("{} has no Worker to choose", approval.id));
  }
  if (approval.choices.empty()) {
    return;
  }
  approval.worker = named.empty() && approval.choices.size() == 1 ? approval.choices.front() : named;
  if (!contains(approval.choices, approval.worker)) {
    throw bad_input("worker_needed", fmt::format("name the Worker to send back (--worker), one of: {}",
                                                 join_some(approval.choices, 20)));
  }
}

void raise_budget(RunEdit& edit, core::Approval& approval, const core::Budget& chosen) {
  approval.budget = approval.budget.overlaid(chosen);
  const core::Spending spent = approval.task_id.empty()
                                   ? edit.run.spent
                                   : core::spending_of(edit.transaction.attempts(edit.run.id, approval.task_id));
  if (const std::string reached = approval.budget.reached_by(spent); !reached.empty()) {
    throw bad_input("invalid_argument", fmt::format("it would already have reached {}; give more", reached));
  }
  approval.reason = fmt::format("{}; it may go on up to {}", approval.reason.substr(0, approval.reason.rfind(';')),
                                approval.budget.describe());
  if (approval.task_id.empty()) {
    edit.run.settings.budget = approval.budget;
    return;
  }
  store::TaskRecord record = edit.transaction.task(edit.run.id, approval.task_id);
  record.card.budget = approval.budget;
  edit.transaction.save_card(edit.run.id, record);
}

void let_task_go_on(RunEdit& edit, const core::Approval& approval) {
  const core::Position position = edit.state.tasks.position_of(approval.task_id);
  const core::Task& task = edit.state.tasks[position];
  if ((!task.launched && !approval.is_for_owner()) ||
      (task.status != core::TaskStatus::blocked && task.status != core::TaskStatus::failed)) {
    return;
  }
  core::restart_with_blocked(edit.state.tasks, position, approval.id + " was approved");
  if (!approval.decision_note.empty()) {
    edit.state.tasks.update(position, [&](core::Task& restarted) {
      restarted.feedback = trim(restarted.feedback + "\n\nThe owner adds: " + approval.decision_note);
    });
  }
}

void grant(RunEdit& edit, core::Approval& approval, const Decision& decision) {

  approval.approved_scope = decision.scope.empty() ? approval.scope : decision.scope;
  approval.expires_after_task = decision.expires_after_task;
  if (approval.kind == ApprovalKind::scope) {
    widen_card(edit, approval);
  } else if (approval.kind == ApprovalKind::budget) {
    raise_budget(edit, approval, decision.budget);
  }
  name_worker(approval, decision.worker);
  if (approval.code == core::k_not_accepted) {
    core::complete_by_decision(edit.state.tasks, edit.state.tasks.position_of(approval.task_id),
                               "accepted by the owner");
  } else if (!approval.task_id.empty()) {
    let_task_go_on(edit, approval);
  }
  edit.run.audit.current = false;
}

void require_fitting(const core::Approval& approval, const Decision& decision) {
  if (approval.code == core::k_needs_scope && decision.approved) {
    throw conflict("scope_needed", fmt::format("approving {} would name no paths; {}", approval.id, approval.reason));
  }
  if (approval.kind != ApprovalKind::budget && !decision.budget.describe().empty()) {
    throw bad_input("invalid_argument", fmt::format("{} is not about a budget", approval.id));
  }
  if (approval.kind != ApprovalKind::question && !decision.answers.empty()) {
    throw bad_input("invalid_argument", fmt::format("{} has no questions to answer", approval.id));
  }
}

core::Approval apply_policy(RunEdit& edit, core::Approval request) {
  if (is_approved_in_advance(edit, request)) {
    return decide_approval(edit, request.id, {.approved = true, .by = k_by_advance_yes});
  }
  const core::ApprovalPolicy policy = edit.run.settings.on_approval;
  if (policy == core::ApprovalPolicy::wait || request.code == core::k_needs_scope) {
    return request;
  }
  request = decide_approval(edit, request.id,
                            {.by = k_by_policy, .note = "Nobody watches this run, so it denies every request."});
  if (policy == core::ApprovalPolicy::fail) {
    core::fail_run(edit.state, "a decision was needed, and on_approval is fail: " + request.describe());
  }
  return request;
}

} // namespace

Json approval_view(const core::Approval& approval) {
  Json view = approval;
  view["summary"] = approval.describe();
  view["plan"] = approval.plan.empty() ? Json() : parse_json(approval.plan);
  return view;
}

void store_decision(RunEdit& edit, core::Approval approval) {
  approval.decided_at = approval.decided_at.empty() ? platform::timestamp() : approval.decided_at;
  core::note_approval(edit.state, approval);
  edit.transaction.save_approval(approval);
  edit.emit("approval.decided", approval.task_id, approval_view(approval));
}

core::Approval request_approval(RunEdit& edit, core::Approval request) {
  core::require_open(edit.run);
  if (!request.is_for_owner()) {
    require_grantable(request, edit.transaction.task(edit.run.id, request.task_id).card, edit.run);
  }
  const bool is_skill = request.kind == ApprovalKind::skill;
  int number = 1;
  for (core::Approval& earlier : edit.transaction.approvals(edit.run.id)) {
    if (!request.is_for_owner() && earlier.status != ApprovalStatus::withdrawn && earlier.kind == request.kind &&
        earlier.task_id == request.task_id && earlier.requested_skill == request.requested_skill &&
        earlier.scope == request.scope) {
      return std::move(earlier);
    }
    number = (earlier.kind == ApprovalKind::skill) == is_skill ? std::max(number, std::atoi(earlier.id.c_str() + 1) + 1)
                                                               : number;
  }
  request.id = fmt::format("{}{:03}", is_skill ? 'S' : 'A', number);
  request.run_id = edit.run.id;
  request.created_at = platform::timestamp();
  edit.transaction.save_approval(request);
  edit.emit("approval.requested", request.task_id, approval_view(request));
  core::note_approval(edit.state, request);
  core::reconsider(edit.state);
  return apply_policy(edit, request);
}

core::Approval find_approval(store::Reader& reader, const std::string& run_id, const std::string& id) {
  Strings ids;
  for (core::Approval& approval : reader.approvals(run_id)) {
    if (lower(approval.id) == lower(id)) {
      return std::move(approval);
    }
    ids.push_back(approval.id);
  }
  throw not_found("unknown_approval", fmt::format("{}: {}", run_id, unknown_name("request", id, ids)));
}

void require_pending(const core::Approval& approval) {
  if (approval.status != ApprovalStatus::pending) {
    throw conflict("already_decided",
                   fmt::format("{} was already {}, and is decided only once", approval.id, name_of(approval.status)));
  }
}

core::Approval decide_approval(RunEdit& edit, const std::string& id, const Decision& decision) {
  core::Approval approval = find_approval(edit.transaction, edit.run.id, id);
  require_pending(approval);
  require_fitting(approval, decision);
  core::require_open(edit.run);
  approval.status = decision.approved ? ApprovalStatus::approved : ApprovalStatus::denied;
  approval.decided_by = decision.by;
  approval.decision_note = decision.note;
  approval.decided_at = platform::timestamp();
  if (approval.kind == ApprovalKind::plan) {
    act_on_plan(edit, approval);
  } else if (approval.kind == ApprovalKind::question) {
    act_on_answers(edit, approval, decision.answers);
  } else if (decision.approved) {
    grant(edit, approval, decision);
  } else if (approval.code == core::k_needs_scope) {
    core::leave_out_unscoped(edit.state);
  } else if (edit.run.is_chat()) {
    cancel_turns(edit); // Or they would be answered long after, once a later budget is granted.
  }
  store_decision(edit, approval);
  core::reconsider(edit.state);
  return approval;
}

} // namespace agentd::engine
