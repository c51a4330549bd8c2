#include "agentd/core/research_tasks.hpp"
#include "agentd/engine/decisions.hpp"
#include "agentd/engine/plan.hpp"
#include "agentd/engine/research_plan.hpp"
#include "agentd/engine/run_plan.hpp"
#include "agentd/engine/studios.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

using config::Field;

constexpr std::size_t k_most_questions = 10;
constexpr std::size_t k_most_question_bytes = 2000;
constexpr std::ptrdiff_t k_most_rounds_of_questions = 5;
constexpr std::size_t k_most_feedback_bytes = 10'000;
constexpr std::size_t k_most_final_answer_bytes = 200'000;

Strings tools_of(const core::Card& card) {
  if (card.role == core::Role::researcher) {
    return {k_assess_evidence};
  }
  if (card.role == core::Role::leader) {
    return {card.reviews.empty() ? k_deliver_answer : k_submit_review};
  }
  return card.role == core::Role::router ? Strings{k_choose_studio, k_propose_plan, k_ask_user}
                                         : Strings{k_propose_plan, k_ask_user};
}

Json checked_questions(store::Reader& reader, const core::Run& run, const Field& call) {
  if (run.settings.on_approval != core::ApprovalPolicy::wait ||
      std::ranges::count(reader.approvals(run.id), core::ApprovalKind::question, &core::Approval::kind) >=
          k_most_rounds_of_questions) {
    throw conflict("no_more_questions",
                   "the user takes no more questions; go on with sensible assumptions, and state them");
  }
  Strings questions;
  for (const Field& item : call["questions"].items()) {
    questions.push_back(bounded_text(item, k_most_question_bytes));
  }
  std::erase(questions, "");
  if (questions.empty() || questions.size() > k_most_questions) {
    call["questions"].fail("invalid_value", fmt::format("ask 1 to {} questions", k_most_questions));
  }
  return {{"questions", questions}, {"summary", "asks: " + join(questions, " ")}};
}

Json checked_choice(Engine& engine, store::Reader& reader, const core::Run& run, const Field& call) {
  std::string name = call["studio"].text();
  if (!name.empty()) {
    const core::Studio studio = find_studio(reader, name, run.id);
    require_agent({.role = core::Role::planner, .agent = studio.leader.agent}, run, engine.environments());
    name = studio.name;
  }
  const std::string reason = bounded_text(call["reason"], k_most_question_bytes);
  return {{"studio", name},
          {"reason", reason},
          {"summary", fmt::format("{}: {}", name.empty() ? "chose no studio" : "chose the studio " + name, reason)}};
}

Json checked_plan(Engine& engine, store::Reader& reader, const core::Run& run, const core::Card& card,
                  const Field& call) {
  const Plan plan = read_plan(engine, reader, run, call, Author::agent);
  if (card.role == core::Role::router && plan.route == core::Route::plan) {
    throw bad_input("needs_planner", "a Router proposes only one Worker on the branch, with no studio, or a change to "
                                     "agentd itself; for this, call choose_studio and leave the plan to the Planner");
  }
  const std::size_t tasks = plan.document["tasks"].size();
  return {{"plan", plan.document},
          {"summary", fmt::format("proposes {}", tasks == 0 ? "a change to agentd" : count_of(tasks, "task"))}};
}

Json checked_review(const Field& call) {
  const std::string verdict = lower(call["verdict"].text());
  if (verdict != "accept" && verdict != "return") {
    call["verdict"].fail_choice("verdict", {"accept", "return"});
  }
  const std::string feedback = bounded_text(call["feedback"], k_most_feedback_bytes);
  if (verdict == "return" && feedback.empty()) {
    call["feedback"].fail("invalid_value", "say what must change");
  }
  return {{"verdict", verdict},
          {"feedback", feedback},
          {"summary", (verdict == "accept" ? "accepted" : "returned") + (feedback.empty() ? "" : ": " + feedback)}};
}

Json checked_answer(const Field& call) {
  const std::string answer = bounded_text(call["answer"], k_most_final_answer_bytes);
  if (answer.empty()) {
    call["answer"].fail("invalid_value", "the answer is empty");
  }
  Json lessons = Json::object();
  for (const std::string& member : call["lessons"].keys()) {
    lessons[member] = head(join(call["lessons"][member].texts(), " "), k_most_question_bytes);
  }
  return {{"answer", answer},
          {"lessons", lessons},
          {"user_facts", call["user_facts"].texts()},
          {"capabilities", call["capabilities"].texts()},
          {"summary", "gives the final answer"}};
}

} // namespace

Json checked_decision(Engine& engine, store::Reader& reader, const core::Run& run, const core::Card& card,
                      const std::string& tool, const Json& arguments) {
  if (core::searches(card.role, card.id)) {
    throw forbidden(fmt::format("{} only searches; end your turn with a message on what you found", card.id));
  }
  if (!contains(tools_of(card), tool)) {
    throw forbidden(fmt::format("{} decides with {}, not {}", card.id, join(tools_of(card), " or "), tool));
  }
  const auto document = config::Document::of(arguments, tool == k_propose_plan ? "plan" : tool);
  const Field call(document);
  Json decision;
  if (tool == k_ask_user) {
    decision = checked_questions(reader, run, call);
  } else if (tool == k_choose_studio) {
    decision = checked_choice(engine, reader, run, call);
  } else if (tool == k_assess_evidence) {
    decision = checked_assessment(reader, run, card.id, call);
  } else if (tool == k_propose_plan) {
    decision = checked_plan(engine, reader, run, card, call);
  } else {
    decision = tool == k_submit_review ? checked_review(call) : checked_answer(call);
  }
  decision["tool"] = tool;
  return decision;
}

} // namespace agentd::engine
