#include "agentd/api/run_start.hpp"

#include "agentd/api/views.hpp"
#include "agentd/engine/run_lifecycle.hpp"

namespace agentd::api {

Json start_run(Call& call, engine::RunPlan plan, const platform::Environment& environment) {
  Json reply;
  engine::open_run(call.engine, std::move(plan), environment, [&](const engine::StoreRun& store_run) {
    call.engine.store().write([&](store::Transaction& transaction) {
      reply = run_view(store_run(transaction));
      call.remember(transaction, reply);
    });
  });
  return reply;
}

} // namespace agentd::api
