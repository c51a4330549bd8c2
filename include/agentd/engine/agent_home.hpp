#pragma once

#include "agentd/config/user_config.hpp"
#include "agentd/util/secrets.hpp"

namespace agentd::engine {

/// A built-in agent as the user's settings now have it.
struct AgentHome {
  config::AgentProfile profile;
  fs::path folder;
  Secrets secrets;
};

/// For "", the default agent if that is a built-in one, else `builtin`. Throws `unknown_agent` or `not_builtin`.
const config::AgentProfile& builtin_profile(const config::UserConfig& user, const std::string& agent);
AgentHome find_agent_home(const platform::Environment& environment, const std::string& agent);

} // namespace agentd::engine
