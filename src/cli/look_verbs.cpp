#include "agentd/cli/conversation.hpp"
#include "agentd/cli/output.hpp"
#include "agentd/cli/progress.hpp"
#include "agentd/cli/research_report.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/core/json.hpp"
#include "agentd/util/json.hpp"

#include <thread>

namespace agentd::cli {
namespace {

ExitCode show_status(Invocation& invocation) {
  const Json run = fetch_run(invocation.link(), run_to_show(invocation, invocation.value("RUN")));
  if (const std::string hold_up = describe_hold_up(invocation.link().get("/status")); !hold_up.empty()) {
    tell(hold_up);
  }
  invocation.print(run, describe_run(invocation, run));
  return ExitCode::success;
}

ExitCode wait_for_run(Invocation& invocation) {
  const std::string id = run_to_show(invocation, invocation.value("RUN"));
  if (!invocation.has("timeout")) {
    return follow_and_print(invocation, id, std::nullopt);
  }
  invocation.link().get(run_path(id) + "/wait?timeout=" + http::escape(invocation.value("timeout")));
  const Json run = fetch_run(invocation.link(), id);
  invocation.print(run, describe_run(invocation, run));
  return exit_code_of(run);
}

ExitCode list_runs(Invocation& invocation) {
  const Json runs = invocation.link().get_all("/runs");
  std::vector<Strings> rows = {{"RUN", "STATUS", "TASKS", "STARTED (UTC)", "TITLE"}};
  for (const Json& run : runs) {
    const std::string schedule = text_member(run, "schedule");
    const Json status = !run["landing"].is_null()                   ? "landed"
                        : text_member(run, "queued_behind").empty() ? run["status"]
                                                                    : "queued";
    rows.push_back({run["id"], status, run["counts"]["completed"].dump() + "/" + run["counts"]["total"].dump(),
                    to_the_minute(run["created_at"]),
                    (schedule.empty() ? "" : "[" + schedule + "] ") + head(text_member(run, "title"), 100)});
  }
  invocation.print(whole_list(runs),
                   runs.empty() ? "There is no run yet; start one with `agentd run FILE`." : table(rows));
  return ExitCode::success;
}

ExitCode show_steps(Invocation& invocation) {
  const Subject subject = parse_task(invocation, invocation.value("TASK"));
  if (subject.task.empty()) {
    throw bad_input("invalid_argument", "--steps needs a TASK");
  }
  std::string attempt = invocation.has("attempt") ? "&attempt=" + http::escape(invocation.value("attempt")) : "";
  Json steps = Json::array();
  for (std::string cursor = "0";;) {
    const Json page = invocation.link().get(
        fmt::format("{}/activity?cursor={}{}", task_path(subject.run, subject.task), cursor, attempt));
    for (const core::Step step : page["items"]) {
      invocation.json ? steps.push_back(step)
                      : write_text(stdout, fmt::format("{} {:8} {}{}\n", step.time.substr(11, 8), name_of(step.kind),
                                                       step.title, step.failed ? " (failed)" : ""));
    }
    cursor = page["end_cursor"];
    attempt = "&attempt=" + page["attempt"].dump();
    if (page["next_cursor"].is_null() && !(invocation.has("follow") && page["growing"] == true)) {
      break;
    }
    std::this_thread::sleep_for(page["items"].empty() ? k_log_poll_interval : Millis(0));
  }
  invocation.print(whole_list(steps), "");
  return ExitCode::success;
}

ExitCode show_logs(Invocation& invocation) {
  if (invocation.has("steps")) {
    return show_steps(invocation);
  }
  const Subject subject = parse_subject(invocation, invocation.value("TASK"));
  const std::string run = run_to_show(invocation, subject.run);
  if (is_chat(invocation.link().get(run_path(run)))) {
    const std::string text = transcript(invocation.link(), run, subject.task);
    invocation.print({{"run_id", run}, {"task_id", subject.task}, {"text", text}}, text);
    return ExitCode::success;
  }
  std::vector<std::pair<std::string, std::string>> logs;
  if (subject.task.empty()) {
    for (const Json& task : invocation.link().get_all(run_path(run) + "/tasks")) {
      if (task["attempts"] > 0) {
        logs.emplace_back(task["id"], task_path(run, task["id"]) + "/log?");
      }
    }
    logs.emplace_back("the run's checks", run_path(run) + "/log?");
  } else {
    const std::string attempt =
        invocation.has("attempt") ? "attempt=" + http::escape(invocation.value("attempt")) + "&" : "";
    logs.emplace_back("", task_path(run, subject.task) + "/log?" + attempt);
  }
  std::string collected;
  for (const auto& [title, path] : logs) {
    std::string heading = title.empty() ? "" : fmt::format("==== {} ====\n", title);
    read_log(invocation.link(), path, invocation.has("follow"), [&](const std::string& part) {
      const std::string text = part.empty() ? "" : std::exchange(heading, "") + part;
      invocation.json ? static_cast<void>(collected += text) : write_text(stdout, text);
    });
  }
  invocation.print({{"run_id", run}, {"task_id", subject.task}, {"text", collected}}, "");
  return ExitCode::success;
}

ExitCode show_diff(Invocation& invocation) {
  const Subject subject = parse_subject(invocation, invocation.value("TASK"));
  const std::string run = run_to_show(invocation, subject.run);
  const std::string path = (subject.task.empty() ? run_path(run) : task_path(run, subject.task)) + "/diff" +
                           (invocation.has("attempt") ? "?attempt=" + http::escape(invocation.value("attempt")) : "");
  const Json diff = invocation.link().get(path);
  if (!invocation.json) {
    print_content(invocation.link().get_text(path));
  }
  if (diff["truncated"] == true) {
    tell(fmt::format("note: the patch was cut short; see `git diff {} {}`", text_member(diff, "from"),
                     text_member(diff, "to")));
  }
  invocation.print(diff, "");
  return ExitCode::success;
}

ExitCode explain_task(Invocation& invocation) {
  const Subject subject = parse_task(invocation, invocation.value("TASK"));
  const Json task = invocation.link().get(task_path(subject.run, subject.task) + "/why");
  invocation.print(task, text_member(task, "why"));
  return ExitCode::success;
}

ExitCode show_audit(Invocation& invocation) {
  const Json audit =
      invocation.link().call("POST", run_path(run_to_show(invocation, invocation.value("RUN"))) + "/audit");
  const Json& gate = audit["gate"];
  std::string text = fmt::format("scope_audit {} ({}): {}\n", text_member(gate, "status"), text_member(gate, "basis"),
                                 printable_line(text_member(gate, "reason")));
  std::vector<Strings> rows;
  for (const Json& file : audit["changed_files"]) {
    rows.push_back({file["kind"], file["path"], join(file["tasks"])});
  }
  text += rows.empty() ? "" : "\nChanged files\n" + table(rows, "  ");
  for (const auto& [list, title] : {std::pair("violations", "Violations"),
                                    {"conflicts", "Conflicts"},
                                    {"warnings", "Warnings"},
                                    {"caught", "Caught in earlier attempts and not merged"}}) {
    rows.clear();
    for (const Json& item : audit[list]) {
      rows.push_back({item["task_id"], item.contains("attempt") ? "attempt " + item["attempt"].dump() : "",
                      item.get<core::AuditItem>().describe()});
    }
    text += rows.empty() ? "" : fmt::format("\n{}\n{}", title, table(rows, "  "));
  }
  invocation.print(audit, text);
  return gate["status"] == "failed" ? ExitCode::failed : ExitCode::success;
}

ExitCode show_report(Invocation& invocation) {
  const std::string id = run_to_show(invocation, invocation.value("RUN"));
  if (invocation.has("format") || invocation.has("output") ||
      has_research_report(invocation.link().get(run_path(id)))) {
    const std::string text = fetch_research_report(invocation, id);
    invocation.print(invocation.json ? invocation.link().get(run_path(id) + "/research") : Json(), text);
    return ExitCode::success;
  }
  const Json report = invocation.link().get(run_path(id) + "/report");
  invocation.print(report, text_member(report, "markdown"));
  return ExitCode::success;
}

} // namespace

std::vector<Verb> look_verbs() {
  const Option subject = {"TASK", "[RUN/]TASK, or a whole RUN; by default the newest run"};
  const Option attempt = {"--attempt", "The task's attempt with this number; by default its last"};
  return {
      {"status", "Show a run's tasks and gates", {run_option()}, show_status, Outside::joins},
      {"wait",
       "Follow a run until it stops running",
       {run_option(), {"--timeout", "Give up with exit code 3 after this long, such as 10m"}},
       wait_for_run,
       Outside::joins},
      {"runs", "List the runs, newest first", {}, list_runs, Outside::joins},
      {"logs",
       "Show the output of setup, agents and checks",
       {subject,
        attempt,
        {"-f,--follow", "Go on while it grows", Takes::nothing},
        {"--steps", "Show what the agent did, a line for each step", Takes::nothing}},
       show_logs,
       Outside::joins},
      {"diff", "Show what a run or a task changed", {subject, attempt}, show_diff, Outside::joins},
      {"why", "Say what a task waits for", {{"TASK", "[RUN/]TASK", Takes::value, true}}, explain_task, Outside::joins},
      {"audit", "Show changed files by owner, and scope violations", {run_option()}, show_audit, Outside::joins},
      {"report",
       "Print the final report as Markdown, or what a research has written",
       {run_option(), report_format_option(), report_file_option()},
       show_report,
       Outside::joins},
  };
}

} // namespace agentd::cli
