#include "agentd/engine/approvals.hpp"
#include "agentd/engine/prompt.hpp"
#include "agentd/engine/schedule_changes.hpp"
#include "agentd/engine/studios.hpp"

namespace agentd::engine {
namespace {

std::string describe_answers(const std::vector<core::Approval>& approvals) {
  std::string text;
  for (const core::Approval& asked : approvals) {
    if (asked.is_pending() || asked.status == core::ApprovalStatus::withdrawn || asked.questions.empty()) {
      continue;
    }
    for (std::size_t at = 0; at < asked.questions.size(); ++at) {
      text += fmt::format("Question: {}\nAnswer: {}\n\n", asked.questions[at],
                          at < asked.answers.size() ? asked.answers[at] : "(none; decide this yourself)");
    }
    text += asked.decision_note.empty() ? "" : fmt::format("The user adds: {}\n\n", asked.decision_note);
  }
  return text;
}

std::string describe_feedback(const std::vector<core::Approval>& approvals) {
  Strings feedback;
  std::string last_plan;
  for (const core::Approval& proposed : approvals) {
    if (proposed.kind == core::ApprovalKind::plan && proposed.status == core::ApprovalStatus::denied &&
        !proposed.decision_note.empty() && proposed.decided_by != k_by_policy) {
      feedback.push_back(proposed.decision_note);
      last_plan = proposed.plan;
    }
  }
  return feedback.empty()
             ? ""
             : fmt::format("{}The last plan was:\n\n{}\n\nPropose the whole plan again, changed as they ask.",
                           prompt_list("The user has sent plans back, saying", feedback), last_plan);
}

std::string describe_approval_note(const std::vector<core::Approval>& approvals) {
  for (const core::Approval& proposed : approvals) {
    if (proposed.kind == core::ApprovalKind::plan && proposed.status == core::ApprovalStatus::approved) {
      return proposed.decision_note;
    }
  }
  return "";
}

std::string planning_sections(store::Reader& reader, const core::Run& run, const core::Request& request) {
  const std::string givens =
      (request.keeps_workspace ? fmt::format("The workspace is fixed as `{}`.\n\n", name_of(run.workspace)) : "") +
      prompt_list("The project's checks, which run on the result whatever you add", request.verify) +
      prompt_list("The project's setup, which runs before each task but has not run for you", request.setup);
  return prompt_section("How to write a plan", prompt_template("plan-format") + "\n" + givens) +
         (run.studio.empty()
              ? prompt_section("Studios", describe_studios(reader))
              : prompt_section("Your studio", describe_studio(find_studio(reader, run.studio, run.id)))) +
         prompt_section(
             "Schedules",
             run.schedule.empty()
                 ? describe_schedules(reader)
                 : fmt::format("The schedule {} started this run, so do the work now. You cannot change schedules.",
                               run.schedule));
}

std::string describe_order(const core::Card& worker) {
  return fmt::format("{}: {}\n\n{}\n\n{}\n\n{}", worker.id, worker.title, worker.objective, worker.context,
                     prompt_list("These checks have passed on it", worker.verify));
}

} // namespace

std::string request_sections(store::Reader& reader, const core::Run& run, const core::Card& card) {
  if (!run.request) {
    return "";
  }
  const std::vector<core::Approval> approvals = reader.approvals(run.id);
  std::string text = prompt_section("The user's request", run.request->text) +
                     prompt_section("The user's answers", describe_answers(approvals)) +
                     prompt_section("The user's note on the plan", describe_approval_note(approvals));
  if (core::shapes_plan(card.role)) {
    return text + (run.research ? "" : planning_sections(reader, run, *run.request)) +
           prompt_section("The user's feedback", describe_feedback(approvals));
  }
  if (!card.member.empty()) {
    text += prompt_section("Who you are", describe_member(reader, run.studio, card.member, run.id));
  }
  if (!card.reviews.empty()) {
    text += prompt_section("The task that you review", describe_order(reader.task(run.id, card.reviews).card));
  }
  return text;
}

} // namespace agentd::engine
