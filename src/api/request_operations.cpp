#include "agentd/api/run_start.hpp"
#include "agentd/engine/answer.hpp"
#include "agentd/planning/costs.hpp"
#include "agentd/planning/request.hpp"

namespace agentd::api {
namespace {

Json ask(Call& call) {
  const platform::Environment environment = call.environment();
  const git::Repository repository = call.repository(call.text("checkout"), environment);
  const auto document = config::Document::parse(call.request.body, "request");
  return start_run(call, planning::plan_request(call.engine, repository, document, environment), environment);
}

Json get_answer(Call& call, store::Reader& reader) {
  const core::Run run = reader.run(call.text("run"));
  const engine::Answer answer = engine::answer_of(reader, run);
  Json view = planning::costs_of(reader, run);
  view.update({{"run_id", run.id}, {"text", answer.text}, {"task", answer.task_id}});
  return view;
}

} // namespace

std::vector<Operation> request_operations() {
  return {
      {.name = "ask",
       .summary = "Start a run from words. It answers, asks, or proposes a plan to approve.",
       .route = "POST /ask",
       .parameters = {{"checkout", Type::text, "The linked worktree to start from, if not the main checkout."}},
       .body = "Request",
       .reply = "Run",
       .status = 201,
       .handler = ask},
      {.name = "get_answer",
       .summary = "A run's answer so far, with time, tokens and cost by step and by model.",
       .route = "GET /runs/{run}/answer",
       .parameters = {run_parameter()},
       .reply = "Answer",
       .text = "text",
       .handler = get_answer},
  };
}

} // namespace agentd::api
