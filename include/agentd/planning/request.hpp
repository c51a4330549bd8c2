#pragma once

#include "agentd/engine/engine.hpp"
#include "agentd/engine/run_plan.hpp"

namespace agentd::planning {

/// A request (the body of POST /ask) as a run whose one task is a Router or a Planner, for `engine::open_run`. It
/// changes nothing, and must not be called inside a transaction. Throws for a bad request, naming the key.
engine::RunPlan plan_request(engine::Engine& engine, const git::Repository& repository, const config::Document& request,
                             const platform::Environment& environment);

} // namespace agentd::planning
