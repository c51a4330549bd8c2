#include "agentd/api/call.hpp"
#include "agentd/core/json.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/trace/comparison.hpp"

namespace agentd::api {
namespace {

Json compare(Call& call) {
  const core::Run left = engine::observe_checkout(call.engine, call.text("run"));
  const core::Run right = engine::observe_checkout(call.engine, call.text("other"));
  Json view = call.read([&](store::Reader& reader) {
    return trace::compare_runs(trace::state_of(reader, left.id), trace::state_of(reader, right.id));
  });
  const bool have_trees = !left.is_chat() && !right.is_chat();
  view["files"] =
      have_trees ? Json(engine::RunSite(call.engine, left).shadow.diff(left.tree, right.tree)) : Json::array();
  return view;
}

} // namespace

std::vector<Operation> comparison_operations() {
  return {{.name = "compare_runs",
           .summary = "Two runs aligned by task and step, with their first difference.",
           .route = "GET /runs/{run}/compare/{other}",
           .parameters = {run_parameter(), {"other", Type::text, "The run to compare it with.", true}},
           .reply = "Comparison",
           .takes_chats = true,
           .handler = compare}};
}

} // namespace agentd::api
