#pragma once

#include "agentd/engine/boundary.hpp"

namespace agentd::engine {

/// The tools that this agent's settings, its role and its card allow. `environment` has the key file's variables.
Toolbox open_toolbox(OngoingAttempt& attempt, const config::AgentProfile& profile, const config::UserConfig& user,
                     const platform::Environment& environment, const runtimes::Turn& turn, Boundary& boundary);

} // namespace agentd::engine
