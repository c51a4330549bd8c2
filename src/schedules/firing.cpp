#include "agentd/schedules/firing.hpp"

#include "agentd/engine/run_lifecycle.hpp"
#include "agentd/planning/request.hpp"
#include "agentd/store/schedules.hpp"
#include "agentd/store/turns.hpp"
#include "agentd/util/json.hpp"

namespace agentd::schedules {
namespace {

/// A plan that waits over a weekend must not leave hundreds of runs behind it.
constexpr std::size_t k_most_queued = 10;

config::Document request_of(const core::Schedule& schedule) {
  Json request = {{"text", schedule.request}, {"yes", schedule.approves_plans}};
  for (const auto& [key, value] : {std::pair("agent", schedule.agent),
                                   {"studio", schedule.studio},
                                   {"workspace", schedule.workspace},
                                   {"base", schedule.base}}) {
    if (!value.empty()) {
      request[key] = value;
    }
  }
  return config::Document::of(request);
}

git::Repository repository_of(const engine::Engine& engine, const core::Schedule& schedule,
                              const platform::Environment& environment) {
  git::Repository repository = engine.repository();
  repository.checkout = schedule.checkout;
  if (repository.checkout != repository.root &&
      (!fs::is_directory(repository.checkout) ||
       git::find_repository(repository.checkout, environment).root != repository.root)) {
    throw not_found(
        "checkout_gone",
        fmt::format("the worktree that it was made in, {}, is gone; remove it and add it again", schedule.checkout));
  }
  return repository;
}

void refuse_long_queue(store::Reader& reader, const core::Run& run) {
  if (const auto turns = store::turns_for(reader, run.settings.concurrency_key); turns.size() > k_most_queued) {
    throw conflict("run_skipped",
                   fmt::format("skipped, as {} runs are queued behind {}", turns.size() - 1, turns.front().run_id));
  }
}

} // namespace

engine::RunPlan plan_firing(engine::Engine& engine, const core::Schedule& schedule,
                            const platform::Environment& environment) {
  const git::Repository repository = repository_of(engine, schedule, environment);
  engine::RunPlan plan = schedule.run_file.empty()
                             ? planning::plan_request(engine, repository, request_of(schedule), environment)
                             : engine::plan_run(repository, config::Document::parse(schedule.run_file, "run_file"),
                                                schedule.base, environment);
  engine::require_no_obstacle(plan);
  if (plan.run.in_checkout()) {
    throw bad_input("invalid_value",
                    "a checkout run ends only when someone finishes it, so it cannot be scheduled; use a branch");
  }
  core::RunSettings& settings = plan.run.settings;
  settings.concurrency_key = settings.concurrency_key.empty() ? "schedule:" + schedule.name : settings.concurrency_key;
  settings.overlap = schedule.overlap;
  plan.run.schedule = schedule.name;
  return plan;
}

void fire(engine::Engine& engine, const core::Schedule& schedule, core::Firing firing,
          const platform::Environment& environment, const WithFiring& also) {
  const auto record = [&](store::Transaction& transaction, core::Firing outcome) {
    store::add_firing(transaction, outcome);
    also(transaction, outcome);
  };
  try {
    engine::RunPlan plan = plan_firing(engine, schedule, environment);
    engine.store().read([&](store::Reader& reader) { refuse_long_queue(reader, plan.run); });
    engine::open_run(engine, std::move(plan), environment, [&](const engine::StoreRun& store_run) {
      engine.store().write([&](store::Transaction& transaction) {
        core::Firing started = firing;
        started.follow(store_run(transaction));
        record(transaction, started);
      });
    });
  } catch (const std::exception&) {
    const Error error = to_error(std::current_exception());
    if (error.code() == "store_error") {
      throw; // It is still due, and is tried again.
    }
    firing.status = error.code() == "run_skipped" ? core::FiringStatus::skipped : core::FiringStatus::not_started;
    firing.reason = error.what();
    engine.store().write([&](store::Transaction& transaction) { record(transaction, firing); });
  }
}

} // namespace agentd::schedules
