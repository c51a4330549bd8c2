#pragma once

#include "agentd/config/user_config.hpp"

namespace agentd::runtimes {

/// Names the exported keys that an agent on its subscription did not get.
constexpr const char* k_withheld_variable = "AGENTD_WITHHELD_KEYS";

/// What a child gets of `inherited`: no sign of the agent that called agentd, and no agent's key but its own and
/// those in `pass_env`. `agent` is null for a command or a check.
platform::Environment child_environment(platform::Environment inherited, const config::AgentProfile* agent,
                                        const Strings& pass_env);

} // namespace agentd::runtimes
