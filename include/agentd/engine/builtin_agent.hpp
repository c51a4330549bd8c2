#pragma once

#include "agentd/engine/turn_watch.hpp"

namespace agentd::engine {

/// Lets the built-in agent work until it answers. It goes on from the stored history, with the turn's input if there
/// is any.
runtimes::AgentResult run_builtin_agent(OngoingAttempt& attempt, const config::AgentProfile& profile, TurnWatch& watch,
                                        const runtimes::Turn& turn);

/// Why an agent with the runtime `builtin` cannot work, or "". `role` and `model` are as for `models::Catalog`.
std::string builtin_obstacle(const config::AgentProfile& profile, const fs::path& user_config,
                             const platform::Environment& environment, const std::string& role,
                             const std::string& model = "");

} // namespace agentd::engine
