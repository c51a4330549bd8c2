#pragma once

#include "agentd/core/schedule.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/engine/run_plan.hpp"

namespace agentd::schedules {

/// The run that the schedule would start now. It changes nothing, and throws if there could be none.
engine::RunPlan plan_firing(engine::Engine& engine, const core::Schedule& schedule,
                            const platform::Environment& environment);

/// Goes into the transaction that stores a firing. If it throws, nothing is stored or started.
using WithFiring = std::function<void(store::Transaction&, const core::Firing&)>;

/// Starts the schedule's run, or records why not. The run and the firing are stored together.
void fire(engine::Engine& engine, const core::Schedule& schedule, core::Firing firing,
          const platform::Environment& environment, const WithFiring& also);

} // namespace agentd::schedules
