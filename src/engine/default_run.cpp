#include "agentd/engine/default_run.hpp"

#include "agentd/platform/clock.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {
namespace {

constexpr long k_idle_hours = 12;

std::optional<core::Run> find_default(store::Reader& reader) {
  return reader.find_run(reader.setting(k_default_run_setting));
}

bool takes_new_work(const core::Run& run) {
  return run.status == core::RunStatus::running
             ? !run.cancelling
             : run.status == core::RunStatus::waiting &&
                   run.active_at > platform::timestamp_before(k_idle_hours * 60 * 60);
}

} // namespace

std::string default_run_id(store::Reader& reader) {
  const std::string id = reader.setting(k_default_run_setting);
  return reader.has_run(id) ? id : "";
}

std::string open_default_run_id(Engine& engine, store::Transaction& transaction) {
  // The engine has an open run at hand, which spares each new task reading it.
  const core::Run* at_hand = engine.run_at_hand(transaction.setting(k_default_run_setting));
  const auto stored = at_hand == nullptr ? find_default(transaction) : std::nullopt;
  const core::Run* run = stored ? &*stored : at_hand;
  return run != nullptr && takes_new_work(*run) ? run->id : "";
}

core::Run open_as_default(Engine& engine, RunPlan plan, const platform::Environment& environment) {
  plan.run.opened_over_mcp = true;
  core::Run opened;
  open_run(engine, std::move(plan), environment, [&](const StoreRun& store_run) {
    engine.store().write([&](store::Transaction& transaction) {
      const auto earlier = find_default(transaction);
      opened = store_run(transaction);
      transaction.save_setting(k_default_run_setting, opened.id);
      if (earlier && earlier->in_checkout() && !earlier->has_ended()) {
        engine.change_run(transaction, earlier->id,
                          [&](RunEdit& edit) { core::cancel_run(edit.state, "replaced by " + opened.id); });
      }
    });
  });
  return opened;
}

std::string ensure_default_run(Engine& engine, const git::Repository& repository,
                               const platform::Environment& environment) {
  const std::lock_guard one_caller(engine.locks().default_run);
  const auto earlier = engine.store().read(find_default);
  if (earlier && takes_new_work(*earlier)) {
    return "";
  }
  const auto file = config::Document::of({{"task", "Work coordinated over MCP"},
                                          {"workspace", "checkout"},
                                          {"agent", core::k_no_agent},
                                          {"tasks", Json::array()}});
  const core::Run run = open_as_default(engine, plan_run(repository, file, "", environment), environment);
  return fmt::format(
      "{}Opened the run {}; edits from before now are not blamed on any task.",
      earlier && !earlier->has_ended() ? fmt::format("{} had lain idle for {} hours. ", earlier->id, k_idle_hours) : "",
      run.id);
}

} // namespace agentd::engine
