#include "agentd/api/call.hpp"
#include "agentd/artefacts/stage.hpp"
#include "agentd/config/user_config.hpp"
#include "agentd/engine/gc.hpp"

namespace agentd::api {
namespace {

Millis age_to_prune(const Call& call, const platform::Environment& environment) {
  if (!call.has("older_than")) {
    return config::load_user_config(config::user_config_file(environment)).retention;
  }
  const auto age = parse_duration(call.text("older_than"));
  if (!age) {
    throw bad_input("invalid_argument",
                    fmt::format("\"{}\" is not a duration such as 7d, 12h or 0", head(call.text("older_than"), 80)));
  }
  return *age;
}

Json collect_garbage(Call& call) {
  const platform::Environment environment = call.environment();
  const Millis age = age_to_prune(call, environment);
  engine::GcReport report =
      engine::collect_garbage(call.engine, environment, age, call.flag("dry_run"), call.request.stop);
  call.daemon.stage->copies.collect_garbage(call.engine, age, call.flag("dry_run"), report);
  Json reply = {{"dry_run", call.flag("dry_run")},
                {"older_than_ms", age.count()},
                {"bytes",
                 {{"store", report.store_bytes},
                  {"logs", report.log_bytes},
                  {"worktrees", report.worktree_bytes},
                  {"pool", report.pool_bytes}}},
                {"freed_bytes", report.freed_bytes},
                {"runs", Json::array()},
                {"worktrees", Json::array()}};
  for (const engine::GcRun& run : report.runs) {
    reply["runs"].push_back({{"id", run.id},
                             {"status", name_of(run.status)},
                             {"log_bytes", run.log_bytes},
                             {"worktree_bytes", run.worktree_bytes},
                             {"removed", run.kept_because.empty()},
                             {"reason", run.kept_because}});
  }
  for (const engine::GcWorktree& worktree : report.worktrees) {
    reply["worktrees"].push_back({{"path", worktree.path.string()},
                                  {"bytes", worktree.bytes},
                                  {"pooled", worktree.pooled},
                                  {"removed", worktree.kept_because.empty()},
                                  {"reason", worktree.kept_because}});
  }
  return reply;
}

} // namespace

std::vector<Operation> gc_operations() {
  return {
      {.name = "collect_garbage",
       .summary = "Show what takes disk space, and remove old runs, leftover worktrees and an idle pool. Work that was "
                  "not landed is kept.",
       .route = "POST /gc",
       .parameters = {{"dry_run", Type::boolean, "Only say what would be removed."},
                      {"older_than", Type::text, "Such as 7d. The default is the setting `retention`."}},
       .reply = "Garbage",
       .handler = collect_garbage},
  };
}

} // namespace agentd::api
