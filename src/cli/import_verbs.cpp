#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/importers/trackers.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

std::string describe_preview(const Json& run) {
  std::vector<Strings> rows = {{"TASK", "STATUS", "DEPENDS ON", "TITLE"}};
  for (const Json& task : run["tasks"]) {
    rows.push_back(
        {task["id"], task["status"], join_some(task["dependencies"]), head(text_member(task, "title"), 200)});
  }
  return fmt::format("{}Nothing was stored. The import would add {}.",
                     run["tasks"].empty() ? "" : table(rows, "  ") + "\n", count_of(run["tasks"].size(), "task"));
}

ExitCode import_run(Invocation& invocation) {
  // Looking here first means that a wrong path starts no daemon.
  const importers::Source source = importers::find_source(invocation.file(invocation.value("PATH")));
  const Json body = {{"path", source.path.string()},
                     {"checkout", invocation.repository().checkout.string()},
                     {"dry_run", invocation.has("dry-run")},
                     {"new", invocation.has("new")},
                     {"base", invocation.value("base")}};
  const Json reply = invocation.link().call("POST", "/imports", dump_json(body), daemon::WithEnvironment::yes);
  tell_notes(reply["warnings"]);
  if (invocation.has("dry-run")) {
    invocation.print(reply, describe_preview(reply));
    return ExitCode::success;
  }
  Json run = fetch_run(invocation.link(), reply["id"]);
  if (source.format != importers::Format::scripts) {
    run["warnings"] = reply["warnings"];
  }
  Json without_warnings = run;
  without_warnings["warnings"].clear();
  invocation.print(run, describe_run(invocation, without_warnings));
  return ExitCode::success;
}

ExitCode assign(Invocation& invocation) {
  std::string run = invocation.value("run");
  Strings tasks;
  for (const std::string& argument : invocation.values("TASK")) {
    const Subject subject = split_id(argument);
    if (!subject.run.empty() && !run.empty() && subject.run != run) {
      throw bad_input("invalid_argument", "name the tasks of one run at a time");
    }
    run = subject.run.empty() ? run : subject.run;
    tasks.push_back(subject.task);
  }
  run = run_to_act_on(invocation, run, [](const Json& candidate) {
    return text_member(candidate, "reason").find("`agentd assign ") != std::string::npos;
  });
  const Json body = {{"tasks", tasks},
                     {"all", invocation.has("all")},
                     {"allowed_paths", invocation.values("path")},
                     {"agent", invocation.value("agent")}};
  const Json reply =
      invocation.link().call("POST", run_path(run) + "/assign", dump_json(body), daemon::WithEnvironment::yes);
  const Strings assigned = reply["assigned"];
  invocation.print(reply, fmt::format("Assigned {} in {}. {}", join_some(assigned, 10), run,
                                      invocation.has("agent")
                                          ? "Next: " + command_hint(invocation.folder, "wait " + run)
                                          : "A task without an agent waits for an outside one to claim it."));
  return ExitCode::success;
}

} // namespace

std::vector<Verb> import_verbs() {
  return {
      {"import",
       "Make a run of the tasks of Task Master, Beads, Backlog.md or the multi-agent scripts",
       {{"PATH", "The tracker's file or folder, or the project that holds it", Takes::value, true},
        {"--dry-run", "Show what would be added, and store nothing", Takes::nothing},
        {"--new", "Make a new run of a tracker that was imported before", Takes::nothing},
        {"--base", "The ref that a tracker's run starts from, or working-tree"}},
       import_run},
      {"assign",
       "Give imported tasks a scope and an agent",
       {{"TASK", "[RUN/]ID of each task", Takes::values},
        {"--all", "Every pending task that has no scope", Takes::nothing},
        {"--run", "The run, such as r1; by default the newest"},
        {"--path", "A pattern that they may write, such as 'src/api/**'; repeat it for more", Takes::values},
        {"--agent", "The agent to start for each; without it, an outside agent claims them"}},
       assign},
  };
}

} // namespace agentd::cli
