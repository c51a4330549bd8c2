#pragma once

// The tools that the built-in agent offers its model.

#include "agentd/config/builtin_settings.hpp"
#include "agentd/platform/process.hpp"
#include "agentd/util/json_fwd.hpp"

namespace agentd::config {
struct WebSettings;
}

namespace agentd::tools {

struct AgentTool {
  std::string name;
  std::string description;
  std::string schema; ///< JSON Schema of its arguments, as text.

  /// Gets an object, and returns the text for the model. An Error is a result too: its code and message are shown.
  /// It ends soon after a stop, which also comes when its time is up.
  std::function<std::string(const Json& arguments, const std::stop_token& stop)> run;

  bool times_itself = false; ///< Otherwise the agent's `tool_timeout` binds it.
};

enum class FileAccess { read, write };

/// Where the tools work, and who decides what they may do there. Paths are relative to `root`, with links followed.
struct Workbench {
  fs::path root;

  /// Why this may not be done, or "". A refusal is recorded.
  std::function<std::string(const std::string& path, FileAccess access)> objection_to_file;
  std::function<std::string(const std::string& line, const fs::path& folder)> objection_to_command;

  /// Whether listings and searches pass over it.
  std::function<bool(const std::string& path)> hides;

  /// How to run a program in the sandbox, whatever level the settings name; all but its arguments.
  std::function<platform::Command(bool network)> sandboxed;
};

/// list_dir, read_file, search, write_file, edit_file and apply_patch.
std::vector<AgentTool> file_tools(const Workbench& bench);
AgentTool exec_tool(const Workbench& bench, const config::ExecSettings& settings);

// `environment` has the key file's variables.
AgentTool web_fetch_tool(const config::WebSettings& settings, const platform::Environment& environment);
AgentTool web_search_tool(const config::WebSettings& settings, const platform::Environment& environment);

/// The variables from which the search services take their keys.
Strings search_key_variables(const config::WebSettings& settings);

} // namespace agentd::tools
