#include "agentd/api/tool_support.hpp"
#include "agentd/engine/decisions.hpp"
#include "agentd/engine/searches.hpp"

namespace agentd::api {
namespace {

using core::Role;

constexpr std::size_t k_bytes_for_snippets = 6000;

/// A call that is refused also takes back an earlier one, which the agent no longer means.
Json record_decision(Call& call, const std::string& tool, const Json& arguments) {
  const engine::AttemptKey& own = call.request.caller.attempt;
  Json decision;
  std::optional<Error> refusal;
  try {
    decision = call.read([&](store::Reader& reader) {
      return engine::checked_decision(call.engine, reader, reader.run(own.run_id), task_of(call, reader, "").card, tool,
                                      arguments);
    });
  } catch (const Error& error) {
    refusal = error;
  }
  call.engine.store().write([&](store::Transaction& transaction) {
    core::Attempt attempt = own_attempt(call, transaction);
    attempt.decision = refusal ? "" : dump_json(decision);
    attempt.refusal = refusal ? refusal->what() : "";
    transaction.save_attempt(own.run_id, attempt);
    transaction.emit(refusal ? "decision.refused" : "decision.made", own.run_id, own.task_id,
                     {{"attempt", own.number},
                      {"tool", tool},
                      {"summary", refusal ? fmt::format("{} was refused: {}", tool, attempt.refusal)
                                          : head(text_member(decision, "summary"), 2000)}});
  });
  if (refusal) {
    throw Error(*refusal);
  }
  return {{"ok", true}, {"next", "End your turn now. agentd acts on this once you have."}};
}

template <const char* const& tool>
Json decide_as_given(Call& call) {
  return record_decision(call, tool, call.request.arguments);
}

/// A tool's argument has one type, where a plan's `studio` is a name or a map.
Json propose_plan(Call& call) {
  Json plan = call.request.arguments;
  if (call.has("new_studio")) {
    plan["studio"] = call.argument("new_studio");
    plan.erase("new_studio");
  }
  return record_decision(call, engine::k_propose_plan, plan);
}

Json search_sources(Call& call) {
  const core::Search search = engine::make_search(call.engine, call.request.caller.attempt, call.text("source"),
                                                  call.text("query"), call.request.stop);

  Json results = Json::array();
  for (const core::Hit& hit : search.hits) {
    results.push_back({{"title", head(hit.title, 200)},
                       {"url", head(hit.url, 300)},
                       {"date", head(hit.date, 40)},
                       {"snippet", head(hit.snippet, k_bytes_for_snippets / search.hits.size())}});
  }
  Json reply = {{"ok", true}, {"source", search.source}, {"query", search.query}, {"results", std::move(results)}};
  // It is no fault of the call, and an agent whose calls keep failing is stopped.
  if (!search.code.empty()) {
    reply["failure"] = {{"code", search.code}, {"reason", search.reason}};
  }
  return reply;
}

} // namespace

std::vector<Operation> planning_tools() {
  const std::vector<Principal> launched = {Principal::launched_agent};
  return {
      {.name = engine::k_ask_user,
       .summary = "Ask the user what you cannot find out or assume. End your turn afterwards; you are started again "
                  "with the answers.",
       .callers = launched,
       .roles = {Role::router, Role::planner},
       .parameters = {{"questions", Type::texts, "", true}},
       .repeatable = true,
       .handler = decide_as_given<engine::k_ask_user>},
      {.name = engine::k_choose_studio,
       .summary = "Hand the request to a studio's Planner.",
       .callers = launched,
       .roles = {Role::router},
       .parameters = {{"studio", Type::text, "Leave it out if none fits."},
                      {"reason", Type::text, "The user sees it.", true}},
       .repeatable = true,
       .handler = decide_as_given<engine::k_choose_studio>},
      {.name = engine::k_propose_plan,
       .summary = "Propose the whole plan for the user's approval. A faulty one is refused with the reason; mend it "
                  "and call again.",
       .callers = launched,
       .roles = {Role::router, Role::planner},
       .parameters =
           {{.name = "tasks", .type = Type::objects, .schema = "PlannedTasks"},
            {"reason", Type::text, "Why this route and shape. The user sees it."},
            {"workspace", Type::text, "folder for work that does not belong in the repository."},
            {"verify", Type::texts, "Commands to run on the result, beside the project's."},
            {"setup", Type::texts, "Commands to run before each task, beside the project's."},
            {"studio", Type::text, "The team whose members the tasks name."},
            {"new_studio", Type::object, "{name, scenario, members: [{name, description, instructions}]}"},
            {"hire", Type::objects, "New members: {name, description, instructions, skills}"},
            {"new_skills", Type::objects,
             "Skills for the studio: {name, description, instructions, members}. With no members, all get it."},
            {"schedules", Type::objects, "Schedules to add, change or remove."},
            {"goal", Type::text, "Only for research: what the report must tell."},
            {"completion_criteria", Type::text, "Only for research: what the evidence must cover."}},
       .repeatable = true,
       .handler = propose_plan},
      {.name = engine::k_submit_review,
       .summary = "In a review: accept the deliverable, or return it to its Worker.",
       .callers = launched,
       .roles = {Role::leader},
       .parameters = {{"verdict", Type::text, "accept or return.", true},
                      {"feedback", Type::text, "For a return, what must change."}},
       .repeatable = true,
       .handler = decide_as_given<engine::k_submit_review>},
      {.name = engine::k_deliver_answer,
       .summary = "In the final-answer task: give the user the answer, and the studio what it should remember.",
       .callers = launched,
       .roles = {Role::leader},
       .parameters = {{"answer", Type::text, "In Markdown.", true},
                      {"lessons", Type::object, "By member's name, a sentence or two."},
                      {"user_facts", Type::texts},
                      {"capabilities", Type::texts}},
       .repeatable = true,
       .handler = decide_as_given<engine::k_deliver_answer>},
      {.name = "search_sources",
       .summary = "Put one query to one of the research's sources. agentd keeps the results as evidence.",
       .callers = launched,
       .roles = {Role::researcher},
       .parameters = {{"source", Type::text, "", true}, {"query", Type::text, "", true}},
       .repeatable = true,
       .waits = true,
       .handler = search_sources},
      {.name = engine::k_assess_evidence,
       .summary = "In an assessment: say whether the evidence is enough for the report, or else what to search next.",
       .callers = launched,
       .roles = {Role::researcher},
       .parameters = {{"enough", Type::boolean, "", true},
                      {"reason", Type::text, "What the evidence covers, and what it lacks.", true},
                      {.name = "tasks", .type = Type::objects, .schema = "ResearchTasks"}},
       .repeatable = true,
       .handler = decide_as_given<engine::k_assess_evidence>},
  };
}

} // namespace agentd::api
