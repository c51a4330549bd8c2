#include "agentd/api/call.hpp"
#include "agentd/core/json.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/git/snapshots.hpp"
#include "agentd/trace/comparison.hpp"

namespace agentd::api {
namespace {

/// As its last snapshot has them, since a turn may be writing to the folder.
std::string list_chat_files(const engine::RunSite& site) {
  const git::Snapshots snapshots(site.folder() / "snapshots.git", site.environment);
  std::string list;
  for (const auto& [path, entry] : snapshots.entries(snapshots.count())) {
    list += entry.is_folder() ? "" : fmt::format("{} ({})\n", path, head(entry.object, 12));
  }
  return list;
}

trace::State state_of(Call& call, const core::Run& run) {
  trace::State state = call.read([&](store::Reader& reader) { return trace::state_of(reader, run.id); });
  state.chat_files = run.is_chat() ? list_chat_files(engine::RunSite(call.engine, run)) : "";
  return state;
}

Json compare(Call& call) {
  const core::Run left = engine::observe_checkout(call.engine, call.text("run"));
  const core::Run right = engine::observe_checkout(call.engine, call.text("other"));
  Json view = trace::compare_runs(state_of(call, left), state_of(call, right));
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
