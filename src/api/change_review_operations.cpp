#include "agentd/api/run_start.hpp"
#include "agentd/review/request.hpp"
#include "agentd/review/sarif.hpp"

namespace agentd::api {
namespace {

Json start_review(Call& call) {
  const platform::Environment environment = call.environment();
  const git::Repository repository = call.repository(call.text("checkout"), environment);
  const auto document = config::Document::parse(call.request.body, "request");
  engine::RunPlan plan = review::plan_review(repository, document, environment, call.request.stop);
  return start_run(call, std::move(plan), environment);
}

Json get_sarif(Call& call) {
  return review::sarif_log(call.engine, call.text("run"));
}

} // namespace

std::vector<Operation> change_review_operations() {
  return {
      {.name = "start_review",
       .summary = "Start a run of read-only Reviewers on a range, a branch or a pull request.",
       .route = "POST /reviews",
       .parameters = {{"checkout", Type::text, "The linked worktree whose HEAD is meant, if not the main checkout."}},
       .body = "ReviewRequest",
       .reply = "Run",
       .status = 201,
       .handler = start_review},
      {.name = "get_sarif",
       .summary = "A run's open findings as SARIF 2.1.0.",
       .route = "GET /runs/{run}/sarif",
       .parameters = {run_parameter()},
       .reply = "SarifLog",
       .handler = get_sarif},
  };
}

} // namespace agentd::api
