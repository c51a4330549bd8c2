#pragma once

// How the built-in agent's own tools declare and read their arguments.

#include "agentd/config/field.hpp"
#include "agentd/tools/agent_tool.hpp"

namespace agentd::tools {

struct Parameter {
  const char* name; ///< An optional one ends in "?".
  const char* type;
  std::string description;
};

using ToolBody = std::function<std::string(const config::Field& arguments, const std::stop_token& stop)>;

/// The body is called only if every required argument is there, and no unknown one. What a Field cannot read is
/// `tool_argument_invalid`.
AgentTool make_tool(std::string name, std::string description, const std::vector<Parameter>& parameters, ToolBody body);

/// Unlike a Field's text, with the spaces at its ends.
std::string exact_text(const config::Field& field);

inline Error invalid_argument(const std::string& message) {
  return bad_input("tool_argument_invalid", message);
}

inline Error tool_failure(const std::string& message) {
  return {ErrorKind::unavailable, "tool_execution_failed", message};
}

inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) {
    throw Error(ErrorKind::unavailable, "stopped", "the call was stopped");
  }
}

} // namespace agentd::tools
