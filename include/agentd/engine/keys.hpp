#pragma once

#include "agentd/config/user_config.hpp"
#include "agentd/util/secrets.hpp"

namespace agentd::engine {

/// The variables that hold agentd's own keys, for models and search. No child gets them unless `pass_env` says so.
Strings own_key_variables(const config::UserConfig& user);

/// Every key that the user's settings, environment and `.env` hold. `environment` has the key file's variables.
Secrets known_secrets(const config::UserConfig& user, const platform::Environment& environment);

/// For what the user writes to the built-in agent: a key in it is neither stored nor sent to a model.
std::string without_keys(const std::string& text, const fs::path& user_config,
                         const platform::Environment& environment);

} // namespace agentd::engine
