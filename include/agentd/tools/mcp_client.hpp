#pragma once

#include "agentd/tools/agent_tool.hpp"
#include "agentd/util/secrets.hpp"

namespace agentd::tools {

/// What a connection needs from the attempt that it serves.
struct McpSetting {
  platform::Environment environment;        ///< For ${VARIABLE} and proxies. It has the key file's variables.
  std::function<platform::Command()> start; ///< How to run the server's program; all but its arguments and `env`.
  std::string prefix;                       ///< Goes before its tools' names.
  std::stop_token stop;
};

/// Connects, and returns the server's tools under names that every provider accepts. The connection lasts as long as
/// any of them, and one that breaks is made again by the next call. Throws `mcp_unreachable`.
std::vector<AgentTool> connect_mcp(const config::McpServer& server, const McpSetting& setting);

/// Connects for one call, and returns its whole result. Throws `mcp_unreachable`, `mcp_tool_error` or `tool_timeout`.
Json call_mcp_tool(const config::McpServer& server, const McpSetting& setting, const std::string& tool,
                   const std::function<Json(const Json& schema)>& arguments_for);

/// Adds those of its `env` and `headers` values that may be keys.
void add_keys_of(const config::McpServer& server, const platform::Environment& environment, Secrets& secrets);

} // namespace agentd::tools
