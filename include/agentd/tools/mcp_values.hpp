#pragma once

#include "agentd/config/builtin_settings.hpp"

namespace agentd::tools {

/// With ${VARIABLE} and ${VARIABLE:-default} replaced in `env`, `headers` and `url`, and "~/" in `command` and `args`.
/// Throws `variable_not_set`.
config::McpServer with_variables(config::McpServer server, const platform::Environment& environment);

} // namespace agentd::tools
