#include "agentd/api/call.hpp"
#include "agentd/api/schema.hpp"
#include "agentd/engine/outage.hpp"
#include "agentd/platform/system.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/version.hpp"

namespace agentd::api {
namespace {

constexpr std::size_t k_largest_environment = 2U << 20U;

Json get_status(Call& call, store::Reader& reader) {
  const std::string problem = engine::store_outage();
  return {{"name", "agentd"},
          {"version", version()},
          {"status", problem.empty() ? "ok" : "held_up"},
          {"problem", problem},
          {"pid", platform::process_id()},
          {"url", call.engine.url()},
          {"repository", call.engine.repository().root.string()},
          {"started_at", call.daemon.started_at},
          {"last_seq", reader.last_seq()}};
}

Json stop_daemon(Call& call) {
  call.daemon.stop();
  return {{"stopping", true}, {"pid", platform::process_id()}};
}

Json register_environment(Call& call, store::Reader& /*reader*/) {
  const std::string block = from_base64(call.text("variables"));
  if (block.size() > k_largest_environment) {
    throw Error(ErrorKind::too_large, "too_large",
                fmt::format("an environment may take at most {} bytes", k_largest_environment));
  }
  return {{"handle", call.engine.environments().remember(platform::Environment::from_block(block))}};
}

Json hold_leases(Call& call) {
  call.engine.holders().hold(call.text("holder"), call.request.stop);
  return Json::object();
}

Json get_openapi(Call& /*call*/, store::Reader& /*reader*/) {
  return openapi_document();
}

} // namespace

std::vector<Operation> daemon_operations() {
  return {
      {.name = "get_status",
       .summary = "The daemon's identity and health.",
       .route = "GET /status",
       .reply = "Status",
       .handler = get_status},
      {.name = "stop_daemon",
       .summary =
           "Stop the daemon. Running attempts are interrupted with their files kept, and resume at the next start.",
       .route = "POST /stop",
       .urgent = true,
       .handler = stop_daemon},
      {.name = "register_environment",
       .summary =
           "Hand over environment variables, which are kept in memory only. A run that is created, retried or landed "
           "with the handle in the header Agentd-Environment gets them.",
       .route = "POST /environments",
       .parameters = {{"variables", Type::text, "Base64 of NAME=value entries, each ended by a NUL."}},
       .status = 201,
       .handler = register_environment},
      {.name = "hold_leases",
       .summary = "Keep alive, for as long as this request is open, the leases that were taken with this name in the "
                  "header Agentd-Holder.",
       .route = "PUT /holders/{holder}",
       .parameters = {{"holder", Type::text, "", true}},
       .handler = hold_leases},
      {.name = "stream_events",
       .summary = "Server-sent events; each id is the event's seq. Without `after` or Last-Event-ID, only new ones.",
       .route = "GET /events",
       .parameters = {{"after", Type::integer, "Start after this seq; 0 for all."},
                      {"run", Type::text, "Only this run's events."}},
       .handler = EventStream{}},
      {.name = "get_openapi", .summary = "This description.", .route = "GET /openapi.json", .handler = get_openapi},
  };
}

} // namespace agentd::api
