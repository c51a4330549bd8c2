#include "agentd/api/call.hpp"
#include "agentd/api/views.hpp"
#include "agentd/replay/replay.hpp"

namespace agentd::api {
namespace {

Json start_replay(Call& call) {
  const replay::Order order{call.text("run"), call.text("bundle"), std::string(trim(call.text("from")))};
  if (order.run_id.empty() && !order.bundle.is_absolute()) {
    throw bad_input("invalid_argument", "\"bundle\" must be the absolute path of a bundle's folder");
  }
  return run_view(replay::start_replay(
      call.engine, order, call.environment(),
      [&](store::Transaction& transaction, const core::Run& run) { call.remember(transaction, run_view(run)); }));
}

} // namespace

std::vector<Operation> replay_operations() {
  const Parameter from{"from", Type::text, "Replay up to where this task started, and go on live."};
  return {{.name = "replay_run",
           .summary = "Start a new run that repeats this one from its recording. Its `replay` gets the verdict.",
           .route = "POST /runs/{run}/replay",
           .parameters = {run_parameter(), from},
           .reply = "Run",
           .status = 201,
           .takes_chats = true,
           .handler = start_replay},
          {.name = "replay_bundle",
           .summary = "The same for a bundle. Its setup, checks and tool commands run here.",
           .route = "POST /replays",
           .parameters = {{"bundle", Type::text, "The absolute path of its folder.", true}, from},
           .reply = "Run",
           .status = 201,
           .handler = start_replay}};
}

} // namespace agentd::api
