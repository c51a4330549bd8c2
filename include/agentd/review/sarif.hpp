#pragma once

#include "agentd/engine/engine.hpp"
#include "agentd/util/json_fwd.hpp"

namespace agentd::review {

/// Any run's open findings as a SARIF 2.1.0 log. It calls git, so it is for a job.
Json sarif_log(engine::Engine& engine, const std::string& run_id);

} // namespace agentd::review
