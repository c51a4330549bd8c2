#pragma once

#include "agentd/api/call.hpp"
#include "agentd/engine/run_plan.hpp"

namespace agentd::api {

/// Opens the run, and returns it as the call's reply.
Json start_run(Call& call, engine::RunPlan plan, const platform::Environment& environment);

} // namespace agentd::api
