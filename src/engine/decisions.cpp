#include "agentd/engine/decisions.hpp"

#include "agentd/core/leading.hpp"
#include "agentd/core/research_tasks.hpp"
#include "agentd/engine/plan.hpp"
#include "agentd/engine/plan_approval.hpp"
#include "agentd/engine/research.hpp"
#include "agentd/engine/studios.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

template <typename Query>
auto read(OngoingAttempt& attempt, Query query) {
  return attempt.engine.store().read(std::move(query));
}

/// Nothing follows from an attempt that was cancelled as it ended.
void once_it_counts(OngoingAttempt& attempt, const Engine::Edit& consequence) {
  attempt.on_finish = [position = attempt.task.position, consequence](RunEdit& edit) {
    const core::Task& task = edit.state.tasks[position];
    if (task.status == core::TaskStatus::completed || task.phase == core::Phase::deciding) {
      consequence(edit);
    }
  };
}

void await_owner(OngoingAttempt& attempt, core::Approval question) {
  attempt.outcome.awaits_decision = true;
  attempt.outcome.reason = question.reason;
  attempt.question = std::move(question);
}

void ask_owner(OngoingAttempt& attempt, const Strings& questions) {
  core::Approval question{
      .kind = core::ApprovalKind::question,
      .reason = fmt::format("the {} has {}", name_of(attempt.card.role), count_of(questions.size(), "question")),
      .code = "questions",
      .questions = questions};
  for (std::size_t at = 0; at < questions.size(); ++at) {
    question.detail += fmt::format("{}. {}\n", at + 1, questions[at]);
  }
  await_owner(attempt, std::move(question));
}

void propose(OngoingAttempt& attempt, const Json& proposed) {
  const auto document = config::Document::of(proposed, "plan");
  const core::Run& run = attempt.site.run;
  const Plan plan = read(attempt, [&](store::Reader& reader) {
    return read_plan(attempt.engine, reader, run, config::Field(document), Author::agent);
  });
  core::Approval approval;
  put_to_owner(plan, approval);
  await_owner(attempt, std::move(approval));
  // A Router's reason for its studio says more than the plan's, which the approval shows anyway.
  const bool was_routed = attempt.task.position > 0 && run.request;
  const std::string reason = was_routed ? run.request->reason : text_member(proposed, "reason");
  once_it_counts(attempt, [route = plan.route, reason](RunEdit& edit) { set_route(edit, route, reason); });
}

void hand_to_planner(OngoingAttempt& attempt, const std::string& studio, const std::string& reason) {
  core::Card planner =
      read(attempt, [&](store::Reader& reader) { return planner_card(reader, attempt.site.run, studio); });
  planner.context = attempt.card.context;
  planner.memory = attempt.card.memory;
  planner.dependencies = {attempt.card.id};
  once_it_counts(attempt, [=](RunEdit& edit) {
    edit.run.studio = studio;
    set_route(edit, core::Route::plan, reason);
    edit.add_cards({planner});
  });
}

void send_back(OngoingAttempt& attempt, const std::string& feedback) {
  const core::Run& run = attempt.site.run;
  const std::string& id = attempt.card.reviews;
  const core::Task worker = read(attempt, [&](store::Reader& reader) { return reader.task(run.id, id).task; });
  if (core::may_return(run, attempt.task.task, worker)) {
    once_it_counts(attempt, [position = attempt.task.position, feedback](RunEdit& edit) {
      core::return_deliverable(edit.state, position, feedback);
    });
    return;
  }
  attempt.end(core::AttemptStatus::blocked, core::k_not_accepted, fmt::format("{} was not accepted: {}", id, feedback));
  attempt.question = {.kind = core::ApprovalKind::blocker,
                      .reason =
                          fmt::format("the Leader has not accepted the deliverable of {0}; approve to take it as it "
                                      "is, or send it back with `agentd retry {1}/{0} --note TEXT`",
                                      id, run.id),
                      .code = core::k_not_accepted,
                      .subject = id,
                      .detail = feedback};
}

/// The tool's last call, else what the result file has under a tool's name. Null if there is neither.
Json decision_of(OngoingAttempt& attempt, const core::ResultReport& report) {
  if (!attempt.record.decision.empty()) {
    return parse_json(attempt.record.decision);
  }
  const Json fields = report.other_fields.empty() ? Json() : parse_json(report.other_fields);
  for (const char* tool :
       {k_ask_user, k_choose_studio, k_propose_plan, k_submit_review, k_deliver_answer, k_assess_evidence}) {
    if (fields.contains(tool)) {
      Json decision = read(attempt, [&](store::Reader& reader) {
        return checked_decision(attempt.engine, reader, attempt.site.run, attempt.card, tool, fields[tool]);
      });
      attempt.record.decision = dump_json(decision);
      return decision;
    }
  }
  return {};
}

void take_plain_message(OngoingAttempt& attempt, const std::string& message) {
  if (!attempt.record.refusal.empty()) {
    attempt.fail("decision_refused", "it ended after its last call was refused: " + attempt.record.refusal);
  } else if (!attempt.card.reviews.empty()) {
    attempt.fail("no_verdict", "it gave no verdict", "Call submit_review: only that counts as a review.");
  } else if (core::is_assessment(attempt.card.role, attempt.card.id)) {
    attempt.fail("no_verdict", "it gave no verdict", "Call assess_evidence: only that counts as an assessment.");
  } else if (trim(message).empty()) {
    attempt.fail("no_answer", "it ended with neither an answer nor a decision");
  } else if (core::shapes_plan(attempt.card.role)) {
    once_it_counts(attempt, [role = attempt.card.role](RunEdit& edit) {
      set_route(edit, core::Route::answer,
                fmt::format("the {} found nothing to {}", name_of(role), edit.run.research ? "research" : "change"));
    });
  }
}

/// Searching and writing need no decision, and the owner's edit of an assessment stands for "enough".
std::optional<Engine::Edit> undecided_step_of_research(OngoingAttempt& attempt) {
  if (!attempt.site.run.research || core::shapes_plan(attempt.card.role)) {
    return std::nullopt;
  }
  if (attempt.is_worker()) {
    return assemble_report(attempt);
  }
  if (core::searches(attempt.card.role, attempt.card.id)) {
    return end_searching(attempt);
  }
  return attempt.record.agent == core::k_owner ? std::optional(follow_assessment(attempt, {{"enough", true}}))
                                               : std::nullopt;
}

} // namespace

core::Card planner_card(store::Reader& reader, const core::Run& run, const std::string& studio) {
  core::Card card =
      core::deciding_card(core::Role::planner, core::k_planner, "Answer or plan the request", run.settings.agent);
  if (!studio.empty()) {
    const core::Member leader = find_studio(reader, studio, run.id).leader;
    card.member = core::k_leader;
    card.agent = leader.agent.empty() ? card.agent : leader.agent;
    card.may_use_skills = leader.skills;
  }
  return card;
}

void take_decision(OngoingAttempt& attempt) {
  if (!attempt.going()) {
    return;
  }
  if (const auto step = undecided_step_of_research(attempt)) {
    once_it_counts(attempt, *step);
    return;
  }
  if (!decides(attempt.card.role) || attempt.record.agent == core::k_owner) {
    return;
  }
  core::ResultReport& report = attempt.record.result ? *attempt.record.result : attempt.record.result.emplace();
  const Json decision = decision_of(attempt, report);
  if (decision.is_null()) {
    take_plain_message(attempt, report.summary);
    return;
  }
  const std::string tool = decision["tool"];
  report.summary = decision[tool == k_deliver_answer ? "answer" : "summary"];
  if (tool == k_ask_user) {
    ask_owner(attempt, decision["questions"]);
  } else if (tool == k_propose_plan) {
    propose(attempt, decision["plan"]);
  } else if (tool == k_choose_studio) {
    hand_to_planner(attempt, decision["studio"], decision["reason"]);
  } else if (tool == k_assess_evidence) {
    once_it_counts(attempt, follow_assessment(attempt, decision));
  } else if (tool == k_submit_review && decision["verdict"] != "accept") {
    send_back(attempt, decision["feedback"]);
  }
}

bool accept_owners_edit(OngoingAttempt& attempt) {
  if (attempt.card.reviews.empty()) {
    return false;
  }
  const core::Attempt work = read(
      attempt, [&](store::Reader& reader) { return reader.attempts(attempt.key.run_id, attempt.card.reviews).back(); });
  const std::string summary = fmt::format("accepted: attempt {} is the owner's edit", work.number);
  // Only once for an edit: a retry of the review asks for the Leader's word.
  const auto has_accepted = [&](const core::Attempt& review) {
    return review.result && review.result->summary == summary;
  };
  if (work.agent != core::k_owner || std::ranges::any_of(attempt.earlier, has_accepted)) {
    return false;
  }
  attempt.record.agent = core::k_owner;
  attempt.record.result = {.summary = summary};
  return true;
}

void require_member(OngoingAttempt& attempt) {
  const std::string& name = attempt.card.member;
  const std::string& team = attempt.site.run.studio;
  const auto is_there = [&](store::Reader& reader) {
    try {
      return find_studio(reader, team).find_member(name) != nullptr;
    } catch (const Error& error) {
      return error.code() != "unknown_studio";
    }
  };
  if (!name.empty() && !read(attempt, is_there)) {
    attempt.outcome.worth_retrying = false;
    attempt.fail("unknown_member",
                 fmt::format("the studio {}, or its member {}, has been removed; add it again, and retry", team, name));
  }
}

} // namespace agentd::engine
