#pragma once

#include "agentd/platform/environment.hpp"
#include "agentd/util/duration.hpp"
#include "agentd/util/text.hpp"

namespace agentd::config {

class Field;

/// What is not set is left to the provider.
struct Sampling {
  std::optional<double> temperature;
  std::optional<double> top_p;
  int max_output_tokens = 0;
  std::string reasoning; ///< "none", an effort such as "high", "adaptive", or a number of tokens.
};

/// A program to start, or else a URL. Values in `env` and `headers` may be keys, or name them as ${VARIABLE}.
struct McpServer {
  std::string name;
  std::string command;
  Strings args;
  std::map<std::string, std::string> env;
  std::string url;
  std::map<std::string, std::string> headers;
  Millis connect_timeout{30'000};
  Millis timeout{120'000}; ///< For one call.
};

struct ExecSettings {
  std::int64_t memory_bytes = std::int64_t{4} << 30U;
  Millis timeout{600'000}; ///< The longest that a call may ask for.
  bool network = true;
};

/// The part of a profile that only the runtime `builtin` has.
struct BuiltinSettings {
  std::string description;
  std::string instructions;
  Sampling sampling;
  std::string fallback_model;
  std::map<std::string, bool> tools; ///< Those that are switched on or off by name.
  Strings disabled_skills;
  std::vector<McpServer> mcp_servers;
  ExecSettings exec;
  int max_steps = 100;            ///< Model calls in one attempt.
  Millis turn_timeout{1'800'000}; ///< For a turn of a conversation; a card has its own.
  Millis tool_timeout{60'000};    ///< For the tools that have no limit of their own.
  int max_result_bytes = 65'536;  ///< Of a tool.
  int remember_every = 5;         ///< Messages from the user between extractions; 0 is never.

  bool has_tool(const std::string& name) const;
};

/// The tools that `tools` can switch, each with whether it is on by default.
const std::map<std::string, bool>& builtin_tools();

/// The keys that a profile with this runtime has besides the common ones.
const Strings& builtin_keys();
BuiltinSettings read_builtin_settings(const Field& profile);
McpServer read_mcp_server(const Field& field, const std::string& name);

/// Beside the user config of an eval case: the only tools that a built-in agent is offered, one on each line.
inline fs::path offered_tools_file(const fs::path& user_config) {
  return user_config.parent_path() / "offered-tools";
}

/// Holds the agent's memory files, `knowledge/` and `skills/`.
inline fs::path agent_folder(const fs::path& user_config, const std::string& agent) {
  return user_config.parent_path() / "agents" / agent;
}

} // namespace agentd::config
