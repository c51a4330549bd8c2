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

ExitCode list_notes(Invocation& invocation) {
  const Json page = invocation.link().get("/memory?limit=" +
                                          http::escape(invocation.has("limit") ? invocation.value("limit") : "50"));
  std::vector<Strings> rows;
  for (auto note = page["items"].rbegin(); note != page["items"].rend(); ++note) {
    rows.push_back({text_member(*note, "created_at").substr(0, 10), (*note)["origin"], (*note)["text"]});
  }
  if (page.contains("warning")) {
    tell("note: " + text_member(page, "warning"));
  }
  const Strings lines = page["memory_file"];
  const std::string text = (lines.empty() ? "" : "From MEMORY.md:\n  " + join(lines, "\n  ") + "\n\n") + table(rows);
  invocation.print(page, text.empty() ? "There are no notes yet; add one with `agentd memory add TEXT`." : text);
  return ExitCode::success;
}

ExitCode use_memory(Invocation& invocation) {
  const std::string action = lower(invocation.value("ACTION"));
  if (action.empty() || action == "list") {
    return list_notes(invocation);
  }
  if (action != "add") {
    throw bad_input("usage", unknown_name("action", action, {"add", "list"}));
  }
  const Json note =
      invocation.link().call("POST", "/memory", dump_json({{"text", join(invocation.values("TEXT"), " ")}}));
  invocation.print(note, trim("Noted; new cards will carry it. " + text_member(note, "notice")));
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
      {"memory",
       "List the project's notes, or add one",
       {{"ACTION", "list (the default) or add"},
        {"TEXT", "The note to add", Takes::values},
        {"--limit", "How many to list; by default the last 50"}},
       use_memory},
  };
}

} // namespace agentd::cli
