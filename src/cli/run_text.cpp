// How a run reads in a terminal.
#include "agentd/cli/request_text.hpp"
#include "agentd/cli/research_report.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/core/change_review.hpp"
#include "agentd/core/json.hpp"
#include "agentd/store/reader.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

constexpr std::size_t k_most_tasks_shown = 200;

std::string next_step(const Invocation& invocation, const Json& run) {
  const std::string id = run["id"];
  const auto hint = [&](const std::string& arguments) { return command_hint(invocation.folder, arguments); };
  if (run["kind"] == "thread") {
    return "It is a thread. Read it with " + hint("threads " + id);
  }
  if (!run["landing"].is_null()) {
    return "It has been landed.";
  }
  if (const Json& replay = member(run, "replay"); replay.is_object() && replay["status"] != "live") {
    const std::string why = text_member(replay["divergence"], "reason");
    return fmt::format("It is a replay of {}: {}{}.", text_member(replay, "of"), text_member(replay, "status"),
                       why.empty() ? "" : "; " + why);
  }
  if (run["status"] == "waiting" && text_member(run, "reason").find("`agentd assign ") != std::string::npos) {
    return fmt::format("Next: {}; to do without the tasks that are left, see {}",
                       hint("assign " + id + "/TASK --path PATTERN --agent NAME"), hint("approvals"));
  }
  if (run["status"] == "waiting" && text_member(run, "reason").find(" to decide: ") != std::string::npos) {
    return fmt::format("Next: {}, then approve or deny", hint("approvals"));
  }
  if (is_chat(run)) {
    return fmt::format("It is a conversation. Read it with {}, or go on with {}", hint("logs " + id),
                       hint("chat --resume " + id));
  }
  if (run["paused"] == true && is_unfinished(run)) {
    return "Next: " + hint("resume " + id);
  }
  if (run["workspace"] == "checkout" && run["status"] == "waiting" &&
      run["gates"]["scope_audit"]["status"] == "failed") {
    return fmt::format("Next: {}; for an edit of your own, {}", hint("audit " + id), hint("accept PATH --reason WHY"));
  }
  if (run["workspace"] == "checkout" && run["status"] != "running") {
    return run["status"] == "waiting" ? fmt::format("Once its work is done: {}", hint("finish " + id))
                                      : "Next: " + hint("report " + id);
  }
  if (has_research_report(run)) {
    return "Next: " + hint("report " + id);
  }
  if (run["settings"]["mode"] == name_of(core::k_change_review_mode) && !is_unfinished(run) &&
      run["counts"]["completed"] == run["counts"]["total"]) {
    return "It is a review. Next: " + hint("findings " + id);
  }
  if (run["status"] == "completed" && run["changed"] == false) {
    return "It changed nothing. Next: " + hint((run["request"].is_null() ? "report " : "answer ") + id);
  }
  if (run["status"] == "completed" && run["workspace"] == "folder") {
    return fmt::format("Next: {}, or {}", hint("artefacts " + id), hint("artefacts " + id + " --save FOLDER"));
  }
  if (run["status"] == "completed") {
    const bool unverified = run["gates"]["verify_complete"]["basis"] == "none";
    return fmt::format("Next: {}, then {}", hint("diff " + id),
                       hint("land " + id + (unverified ? " --unverified" : "")));
  }
  if (is_unfinished(run)) {
    return "Next: " + hint((run["status"] == "running" ? "wait " : "report ") + id);
  }
  for (const Json& task : run["tasks"]) {
    if (task["status"] == "failed") {
      const std::string subject = shell_quote(id + "/" + text_member(task, "id"));
      return fmt::format("Next: {}, then {}", hint("logs " + subject), hint("retry " + subject));
    }
  }
  if (run["status"] == "failed" && text_member(run, "reason").find("P0 or P1 finding") != std::string::npos) {
    return fmt::format("No Worker is left to send back. Next: {}, then retry a task or dismiss the finding",
                       hint("findings " + id));
  }
  return fmt::format("Next: {}, then {}", hint("report " + id), hint("retry " + id));
}

} // namespace

std::string to_the_minute(const std::string& timestamp) {
  return replace_all(timestamp.substr(0, 16), "T", " ");
}

std::string task_state(const Json& task) {
  return (task["status"] == "running" && task["phase"] != "") || task["phase"] == "deciding" ? task["phase"]
                                                                                             : task["status"];
}

std::string describe_run(const Invocation& invocation, const Json& run) {
  const std::string reason = run["reason"];
  std::string text =
      fmt::format("{} {}: {}\n{}", text_member(run, "id"), text_member(run, "status"),
                  printable_line(text_member(run, "title")), reason.empty() ? "" : printable_line(reason) + "\n");
  text += describe_route(run);
  for (const std::string warning : run["warnings"]) {
    text += "note: " + printable_line(warning) + "\n";
  }
  if (const auto spent = run["spent"].get<core::Spending>();
      spent.tokens() + spent.priced > 0 || (spent.unpriced > 0 && spent.time_ms > 0)) {
    text += "spent: " + spent.describe() + "\n";
  }
  std::vector<Strings> tasks = {{"TASK", "ROLE", "STATUS", "ATTEMPTS", ""}};
  for (const Json& task : run["tasks"]) {
    if (tasks.size() > k_most_tasks_shown) {
      tasks.push_back(
          {"...", "", "", "", fmt::format("{} more; --json lists them all", run["tasks"].size() - k_most_tasks_shown)});
      break;
    }
    const std::string note = task["reason"] != ""          ? task["reason"]
                             : task["title"] != task["id"] ? task["title"]
                                                           : Json("");
    // An imported task's id is often only a number, and it has a reason from the start.
    const bool is_unscoped = task["role"] == "Worker" && task["allowed_paths"].empty() &&
                             run["workspace"] == "branch" && task["reason"] != "";
    const std::string shown = is_unscoped ? fmt::format("{} ({})", head(text_member(task, "title"), 80), note) : note;
    tasks.push_back({task["id"], task["role"], task_state(task), task["attempts"].dump(), head(shown, 300)});
  }
  std::vector<Strings> gates = {{"GATE", "STATUS", "BASIS", ""}};
  for (const std::string& name : names_of<core::GateId>()) {
    const Json& gate = run["gates"][name];
    gates.push_back({name, gate["status"], gate["basis"], gate["reason"]});
  }
  return text + "\n" + table(tasks, "  ") + "\n" + (run["kind"] != "work" ? "" : table(gates, "  ") + "\n") +
         next_step(invocation, run);
}

} // namespace agentd::cli
