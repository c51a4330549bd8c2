#pragma once

#include "agentd/platform/files.hpp"
#include "agentd/util/json_fwd.hpp"
#include "agentd/util/text.hpp"

#include <functional>

namespace agentd::setup {

/// Sets, or for null removes, one value of the user config, which may be YAML, JSON or absent. The path's keys match in
/// any spelling that the config reads. Comments and other values stay, and of a map only what differs is rewritten.
/// If the result is not a valid config, this throws and the file is unchanged. Calls take turns, also across processes.
void edit_user_config(const fs::path& file, const Strings& path, const Json& value);

/// The same for a value that depends on the present one, which is null if there is none. YAML scalars come as texts.
/// With an empty path this is the whole config, so that several settings change in one step.
void update_user_config(const fs::path& file, const Strings& path, const std::function<Json(Json present)>& update);

/// The key of `map` that the config reads as `key`, such as "Max-Steps" for "max_steps"; `key` if there is none.
std::string key_as_written(const Json& map, const std::string& key);

} // namespace agentd::setup
