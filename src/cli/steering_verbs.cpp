#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

using daemon::WithEnvironment;

ExitCode pause_run(Invocation& invocation) {
  daemon::Link& link = invocation.link();
  const std::string id =
      run_going(invocation, invocation.value("RUN"), [](const Json& run) { return run["status"] == "running"; });
  link.call("POST", run_path(id) + "/pause", dump_json({{"now", invocation.has("now")}}));
  if (invocation.has("now")) {
    link.get(run_path(id) + "/wait?timeout=5m");
  }
  const Json run = fetch_run(link, id);
  invocation.print(
      run, fmt::format("{} {}. Go on with: {}", id,
                       run["status"] == "running" ? "starts nothing new; what is running will finish" : "is paused",
                       command_hint(invocation.folder, "resume " + id)));
  return ExitCode::success;
}

ExitCode resume_run(Invocation& invocation) {
  const std::string id =
      run_going(invocation, invocation.value("RUN"), [](const Json& run) { return run["paused"] == true; });
  invocation.link().call("POST", run_path(id) + "/resume", "", WithEnvironment::yes);
  invocation.print(fetch_run(invocation.link(), id),
                   fmt::format("{} goes on. Follow it with: {}", id, command_hint(invocation.folder, "wait " + id)));
  return ExitCode::success;
}

ExitCode leave_note(Invocation& invocation) {
  const Subject subject = parse_task(invocation, invocation.value("TASK"));
  const Json task = invocation.link().call("POST", task_path(subject.run, subject.task) + "/notes",
                                           dump_json({{"text", invocation.value("TEXT")}}));
  invocation.print(
      task, fmt::format("{}/{} gets the note {}.", subject.run, subject.task,
                        task["phase"] == "working" ? "after its next step, or when its turn ends" : "when it starts"));
  return ExitCode::success;
}

ExitCode edit_result(Invocation& invocation) {
  const Subject subject = parse_task(invocation, invocation.value("TASK"));
  Json body = Json::object();
  for (const auto& [option, field] : {std::pair("summary", "summary"), {"notes", "handoff_notes"}}) {
    if (invocation.has(option)) {
      body[field] = invocation.value(option);
    }
  }
  if (invocation.has("patch")) {
    const std::string patch = invocation.read_file(invocation.value("patch"));
    body["patch"] = patch;
    if (parse_json(dump_json(body))["patch"] != patch) {
      throw bad_input("invalid_patch",
                      "the patch is not UTF-8 text; for files in another encoding, make it with `git diff --binary`");
    }
  }
  return act_and_follow(invocation, subject.run, task_path(subject.run, subject.task) + "/edit", body);
}

ExitCode list_agents(Invocation& invocation) {
  daemon::Link& link = invocation.link();
  if (invocation.has("resume")) {
    link.call("POST", "/agents/" + http::escape(invocation.value("resume")) + "/resume", "", WithEnvironment::yes);
  }
  const Json agents = link.call("GET", "/agents", "", WithEnvironment::yes);
  std::vector<Strings> rows = {{"AGENT", "RUNTIME", "BILLS", "AT ONCE", "FALLBACK", "STATE"}};
  for (const Json& agent : agents["items"]) {
    const std::string until = agent["paused_until"];
    rows.push_back({agent["name"], agent["runtime"],
                    contains({"command", "builtin"}, text_member(agent, "runtime")) ? "" : text_member(agent, "auth"),
                    agent["max_parallel"] == 0 ? "" : agent["max_parallel"].dump(), agent["fallback"],
                    !until.empty()
                        ? fmt::format("paused until {}: {}", until, head(text_member(agent, "pause_reason"), 200))
                    : agent["runtime"] == "builtin" ? (agent["installed"] == true ? "has a model" : "has no model")
                    : agent["installed"] == true    ? "installed"
                                                    : "not in PATH"});
  }
  invocation.print(agents, table(rows));
  return ExitCode::success;
}

} // namespace

std::vector<Verb> steering_verbs() {
  const Option task = {"TASK", "[RUN/]TASK", Takes::value, true};
  return {
      {"pause",
       "Start no more of a run's tasks",
       {run_option(), {"--now", "Interrupt running agents too; their work is kept", Takes::nothing}},
       pause_run,
       Outside::joins},
      {"resume", "Let a paused run go on", {run_option()}, resume_run, Outside::joins},
      {"note",
       "Tell a running or pending task's agent something",
       {task, {"TEXT", "The note", Takes::value, true}},
       leave_note,
       Outside::joins},
      {"edit",
       "Change a task's result by hand, rerun its descendants, and follow the run",
       {task,
        {"--summary", "Its new summary"},
        {"--notes", "Its new hand-off notes"},
        {"--patch", "A diff to apply on top of its work; - for standard input"},
        {"--detach", "Start it and return at once", Takes::nothing}},
       edit_result,
       Outside::joins},
      {"agents",
       "List the agent profiles, and which are paused at a usage limit",
       {{"--resume", "End this agent's pause early"}},
       list_agents,
       Outside::joins},
  };
}

} // namespace agentd::cli
