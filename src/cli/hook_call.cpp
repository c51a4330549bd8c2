#include "agentd/cli/hook.hpp"
#include "agentd/core/file_uses.hpp"
#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

Error unreadable(const std::string& what) {
  return bad_input("invalid_hook_call", "the hook's input " + what);
}

std::string required(std::string text, const std::string& what, const std::string& tool) {
  if (text.empty()) {
    throw unreadable(fmt::format("names no {} for {}", what, head(tool, 100)));
  }
  return text;
}

void read_patch(HookCall& call, const std::string& patch) {
  const std::vector<core::FileUse> uses = core::files_in_patch(patch);
  if (uses.empty()) {
    throw unreadable("holds a patch that names no file");
  }
  for (const core::FileUse& use : uses) {
    (use.access == core::Access::remove ? call.removals : call.writes).push_back(use.path);
  }
}

void read_search(HookCall& call, const Json& arguments, const std::string& path) {
  call.reads.push_back(path);
  for (const char* key : {"paths", "include"}) {
    for (const Json& item : member(arguments, key)) {
      call.reads.push_back(item.is_string() ? item.get<std::string>() : "");
    }
  }
  std::erase(call.reads, "");
}

/// A tool that is not named here, such as an MCP server's, is left to the sandbox and the audit.
void read_tool(HookCall& call, const std::string& tool, const Json& arguments) {
  const std::string path = first_text(arguments, {"file_path", "notebook_path", "absolute_path", "path", "dir_path"});
  if (contains({"Bash", "Shell", "run_shell_command", "beforeShellExecution"}, tool)) {
    call.command = required(text_member(arguments, "command"), "command", tool);
    const std::string folder = first_text(arguments, {"workdir", "working_directory", "dir_path", "cwd"});
    call.folder = folder.starts_with('/') || call.folder.empty() ? folder : call.folder + "/" + folder;
  } else if (tool == "Monitor") {
    call.command = text_member(arguments, "command"); // It can also watch a socket.
  } else if (tool == "apply_patch") {
    read_patch(call, text_member(arguments, "command"));
  } else if (contains({"Write", "Edit", "MultiEdit", "NotebookEdit", "StrReplace", "write_file", "replace"}, tool)) {
    call.writes = {required(path, "file", tool)};
  } else if (tool == "Delete") {
    call.removals = {required(path, "file", tool)};
  } else if (contains({"Read", "read_file", "view_image", "beforeReadFile"}, tool)) {
    call.reads = {required(path, "file", tool)};
  } else if (contains({"Grep", "grep_search", "search_file_content", "read_many_files"}, tool)) {
    read_search(call, arguments, path);
  }
}

} // namespace

HookDialect dialect_of(const Json& input) {
  const std::string event = text_member(input, "hook_event_name");
  if (event == "BeforeTool" || event == "AfterTool") {
    return HookDialect::gemini;
  }
  return !event.empty() && event.front() >= 'a' ? HookDialect::cursor : HookDialect::claude;
}

HookCall read_hook_call(const Json& input) {
  HookCall call{.event = text_member(input, "hook_event_name"), .folder = text_member(input, "cwd")};
  if (call.event.empty()) {
    throw unreadable("must be a JSON object with a hook_event_name");
  }
  if (contains({"PreToolUse", "preToolUse", "BeforeTool"}, call.event)) {
    read_tool(call, required(text_member(input, "tool_name"), "tool", call.event), member(input, "tool_input"));
  } else if (contains({"beforeShellExecution", "beforeReadFile"}, call.event)) {
    read_tool(call, call.event, input);
  }
  // A note that a subagent got would never reach the agent that does the task.
  call.takes_notes = contains({"PostToolUse", "PostToolUseFailure", "postToolUse", "AfterTool"}, call.event) &&
                     text_member(input, "agent_id").empty();
  return call;
}

} // namespace agentd::cli
