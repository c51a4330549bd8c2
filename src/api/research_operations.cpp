#include "agentd/api/run_start.hpp"
#include "agentd/api/views.hpp"
#include "agentd/core/research_tasks.hpp"
#include "agentd/engine/research.hpp"
#include "agentd/engine/research_plan.hpp"
#include "agentd/research/report_formats.hpp"
#include "agentd/research/request.hpp"
#include "agentd/store/research.hpp"

#include <utility>

namespace agentd::api {
namespace {

core::Run research_run(const Call& call) {
  core::Run run = call.engine.read_run(call.text("run"));
  if (!run.research) {
    throw bad_input("not_research", fmt::format("{} is not a research run; `agentd research` starts one", run.id));
  }
  return run;
}

bool is_verified(const core::Run& run) {
  return run.verification.tree == run.tree && run.verification.status == core::GateStatus::passed;
}

Json start_research(Call& call) {
  const platform::Environment environment = call.environment();
  const git::Repository repository = call.repository(call.text("checkout"), environment);
  const auto document = config::Document::parse(call.request.body, "request");
  return start_run(call, research::plan_research(repository, document, environment), environment);
}

Json list_sources(Call& call) {
  Json items = Json::array();
  for (const auto& [name, description, problem] : research::sources_of(call.environment())) {
    items.push_back({{"name", name}, {"description", description}, {"ready", problem.empty()}, {"problem", problem}});
  }
  return whole_list(std::move(items));
}

Json assessment_by(store::Reader& reader, const std::string& run_id, const core::Task& task) {
  if (task.status != core::TaskStatus::completed) {
    return {};
  }
  const core::Attempt last = reader.attempt(run_id, task.id, task.attempts);
  const Json decision = last.decision.empty() ? Json() : parse_json(last.decision);
  return {{"enough", member(decision, "enough") != false}, {"reason", text_member(decision, "reason")}};
}

Json rounds_of(store::Reader& reader, const std::string& run_id) {
  Json rounds = Json::array();
  for (const core::Task& task : reader.task_states(run_id)) {
    if (core::is_assessment(task.role, task.id)) {
      rounds.back()["assessment"] = assessment_by(reader, run_id, task);
    } else if (task.role == core::Role::researcher) {
      if (const int number = core::round_of(task); std::cmp_less(rounds.size(), number)) {
        rounds.push_back({{"number", number}, {"assessment", nullptr}});
      }
      rounds.back()["tasks"].push_back(task.id);
    }
  }
  return rounds;
}

Json get_research(Call& call) {
  const core::Run run = research_run(call);
  const core::ReportParts parts = engine::research_record(call.engine, run);
  Json view = research::report_json(parts);
  if (parts.body.empty()) {
    view.update({{"markdown", ""}, {"check", nullptr}});
  }
  view.update({{"iteration", run.research->iteration},
               {"max_iterations", run.research->max_iterations},
               {"verified", is_verified(run)}});
  call.read([&](store::Reader& reader) {
    view.update({{"plan", engine::approved_research_plan(reader, run.id)}, {"rounds", rounds_of(reader, run.id)}});
  });
  return view;
}

Json download_report(Call& call) {
  const core::Run run = research_run(call);
  const core::ReportParts parts = engine::research_record(call.engine, run);
  if (parts.body.empty() || !(is_verified(run) || run.gates[core::GateId::verify].waived)) {
    throw conflict("no_report", fmt::format("{0} has no report that has passed the citation check; `agentd status {0}` "
                                            "says where it stands",
                                            run.id));
  }
  const std::string format = call.has("format") ? call.text("format") : "md";
  return {{"name", "report." + format},
          {"bytes", format == "html"   ? research::report_html(parts)
                    : format == "json" ? dump_json(research::report_json(parts), 2) + "\n"
                                       : core::report_markdown(parts)}};
}

template <auto records_of>
Json list_records(Call& call, store::Reader& reader) {
  const Paging paging(call);
  return paging.page_of_whole(records_of(reader, reader.run(call.text("run")).id),
                              [](const auto& record) { return Json(record); });
}

} // namespace

std::vector<Operation> research_operations() {
  return {
      {.name = "start_research",
       .summary = "Start a run that researches a question and writes a report with checked citations.",
       .route = "POST /research",
       .parameters = {{"checkout", Type::text, "The linked worktree whose settings apply, if not the main checkout."}},
       .body = "ResearchRequest",
       .reply = "Run",
       .status = 201,
       .handler = start_research},
      {.name = "list_research_sources",
       .summary = "The places where research can search, and whether each is set up.",
       .route = "GET /research/sources",
       .reply = "ResearchSource[]",
       .handler = list_sources},
      {.name = "get_research",
       .summary = "A research so far: its plan, rounds, evidence, draft and citation check.",
       .route = "GET /runs/{run}/research",
       .parameters = {run_parameter()},
       .reply = "Research",
       .handler = get_research},
      {.name = "download_research_report",
       .summary = "A research's report, once it has passed the citation check.",
       .route = "GET /runs/{run}/research/report",
       .parameters = {run_parameter(), {.name = "format", .choices = {"md", "html", "json"}}},
       .gives_file = true,
       .handler = download_report},
      {.name = "list_evidence",
       .summary = "What a research's report may cite.",
       .route = "GET /runs/{run}/evidence",
       .parameters = with_paging({run_parameter()}),
       .reply = "EvidenceItem[]",
       .handler = list_records<store::evidence>},
      {.name = "list_searches",
       .summary = "A research's searches with their results, in the order in which they ended.",
       .route = "GET /runs/{run}/searches",
       .parameters = with_paging({run_parameter()}),
       .reply = "Search[]",
       .handler = list_records<store::searches>},
  };
}

} // namespace agentd::api
