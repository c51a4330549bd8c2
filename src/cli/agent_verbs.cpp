#include "agentd/cli/hook.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/mcp/bridge.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

ExitCode serve_mcp(Invocation& invocation) {
  invocation.json = false; // Standard output is for JSON-RPC alone.
  mcp::run_bridge({invocation.has("task"), invocation.folder});
  return ExitCode::success;
}

ExitCode answer_hook(Invocation& /*unused*/) {
  return static_cast<ExitCode>(run_hook());
}

ExitCode print_prompt(Invocation& invocation) {
  const Subject subject = parse_task(invocation, invocation.value("TASK"));
  const std::string client = invocation.has("for") ? "?client=" + http::escape(invocation.value("for")) : "";
  const Json reply = invocation.link().get(task_path(subject.run, subject.task) + "/prompt" + client);
  invocation.print(reply, text_member(reply, "prompt"));
  return ExitCode::success;
}

} // namespace

std::vector<Verb> agent_verbs() {
  return {
      {"mcp",
       "Serve MCP on standard input and output",
       {{"--task", "As an agent that agentd launched", Takes::nothing}},
       serve_mcp},
      {"hook", "Judge a launched agent's tool call, given on standard input; exit code 2 refuses it", {}, answer_hook},
      {"prompt",
       "Print a prompt that hands a task to an agent",
       {{"TASK", "[RUN/]TASK", Takes::value, true},
        {"--for", "The client that it is for, such as codex, claude or cursor"}},
       print_prompt},
  };
}

} // namespace agentd::cli
