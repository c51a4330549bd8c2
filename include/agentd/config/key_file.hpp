#pragma once

// The user-level `.env`, beside the user config. A repository's own `.env` is never read.

#include "agentd/platform/environment.hpp"

namespace agentd::config {

inline fs::path key_file(const fs::path& user_config) {
  return user_config.parent_path() / ".env";
}

/// With the file's variables for those that are not set. The result is for agentd's own requests, never for a child.
/// Throws `invalid_key_file`.
platform::Environment with_key_file(platform::Environment environment, const fs::path& user_config);

/// Throws `invalid_key` for what `save_key` would refuse as a value.
void check_key(const std::string& value);

/// Sets one variable, or removes it for "", and leaves the other lines as they are.
void save_key(const fs::path& user_config, const std::string& variable, const std::string& value);

} // namespace agentd::config
