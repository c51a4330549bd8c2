#include "agentd/cli/progress.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/daemon/personal.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

using daemon::WithEnvironment;

bool is_open_in_checkout(const Json& run) {
  return is_unfinished(run) && run["workspace"] == "checkout";
}

/// Whether the run has a task of this name with one of these statuses.
bool has_task(daemon::Link& link, const Json& run, const std::string& task_id, const Strings& statuses) {
  const http::Response response = link.send({"GET", http::k_api_prefix + task_path(run["id"], task_id)});
  return response.status == 200 && contains(statuses, text_member(parse_json(response.body), "status"));
}

ExitCode retry(Invocation& invocation) {
  daemon::Link& link = invocation.link();
  const Subject subject = parse_subject(invocation, invocation.value("TASK"));
  const std::string id = run_to_act_on(invocation, subject.run, [&](const Json& run) {
    return run["status"] != "completed" &&
           (subject.task.empty() ? !is_unfinished(run)
                                 : has_task(link, run, subject.task, {"failed", "blocked", "cancelled"}));
  });
  Json body = Json::object();
  for (const char* key : {"note", "agent"}) {
    if (invocation.has(key) && subject.task.empty()) {
      throw bad_input("invalid_argument", fmt::format("--{} is for one task; name it as {}/TASK", key, id));
    }
    if (invocation.has(key)) {
      body[key] = invocation.value(key);
    }
  }
  return act_and_follow(invocation, id, (subject.task.empty() ? run_path(id) : task_path(id, subject.task)) + "/retry",
                        body);
}

ExitCode cancel(Invocation& invocation) {
  daemon::Link& link = invocation.link();
  Subject subject = parse_subject(invocation, invocation.value("RUN"));
  // Unlike landing, cancelling an older run is what is meant when it is the only one going.
  subject.run = run_going(invocation, subject.run, [&](const Json& run) {
    return subject.task.empty() || has_task(link, run, subject.task, {"pending", "running"});
  });
  if (!subject.task.empty()) {
    const Json task = link.call("POST", task_path(subject.run, subject.task) + "/cancel");
    invocation.print(task, fmt::format("{}/{} is {}.", subject.run, subject.task, task_state(task)));
    return ExitCode::success;
  }
  link.call("POST", run_path(subject.run) + "/cancel");
  link.get(run_path(subject.run) + "/wait?timeout=5m");
  const Json run = fetch_run(link, subject.run);
  invocation.print(run, fmt::format("{} is {}. Its work is kept; `agentd {} {}` resumes it.", subject.run,
                                    text_member(run, "status"), is_chat(run) ? "chat --resume" : "retry", subject.run));
  return ExitCode::success;
}

ExitCode waive(Invocation& invocation) {
  if (invocation.has("RUN") && invocation.has("run") && invocation.value("RUN") != invocation.value("run")) {
    throw bad_input("usage", "name one run, after the gate or with --run");
  }
  const std::string id = run_to_act_on(invocation, invocation.value(invocation.has("RUN") ? "RUN" : "run"),
                                       [](const Json& run) { return is_unfinished(run) || run["status"] == "failed"; });
  invocation.link().call("POST", run_path(id) + "/waive",
                         dump_json({{"gate", invocation.value("GATE")}, {"reason", invocation.value("reason")}}));
  const Json run = fetch_run(invocation.link(), id);
  invocation.print(run, describe_run(invocation, run));
  return ExitCode::success;
}

ExitCode accept(Invocation& invocation) {
  const std::string id = run_to_act_on(invocation, invocation.value("run"), is_open_in_checkout);
  const Json reply =
      invocation.link().call("POST", run_path(id) + "/accept",
                             dump_json({{"paths", invocation.values("PATH")}, {"reason", invocation.value("reason")}}));
  invocation.print(reply, text_member(reply, "summary"));
  return ExitCode::success;
}

ExitCode finish(Invocation& invocation) {
  daemon::Link& link = invocation.link();
  const std::string id = run_to_act_on(invocation, invocation.value("RUN"), is_open_in_checkout);
  if (const Json run = link.get(run_path(id)); is_open_in_checkout(run)) {
    if (!run["settings"]["verify"].empty() && run["gates"]["verify_complete"]["status"] != "passed") {
      const std::int64_t before = link.get("/status")["last_seq"];
      link.call("POST", run_path(id) + "/checks");
      follow_run(link, id, before);
    }
    link.call("POST", run_path(id) + "/audit");
    link.call("POST", run_path(id) + "/finish");
  }
  return follow_and_print(invocation, id, std::nullopt);
}

ExitCode land(Invocation& invocation) {
  if (daemon::is_plain_folder(invocation.folder.empty() ? "." : invocation.folder)) {
    throw bad_input("not_a_repository",
                    "this is not a git checkout, so there is nothing to land on; name one with -C, or "
                    "get a run's files with `agentd artefacts --save FOLDER`");
  }
  const std::string id = run_to_act_on(invocation, invocation.value("RUN"), has_change_to_land);
  const Json body = {{"onto", invocation.value("onto")},
                     {"message", invocation.value("message")},
                     {"squash", invocation.has("squash")},
                     {"no_commit", invocation.has("no-commit")},
                     {"unverified", invocation.has("unverified")}};
  const Json landing = invocation.link().call("POST", run_path(id) + "/land", dump_json(body), WithEnvironment::yes);
  invocation.print(landing, text_member(landing, "summary"));
  return ExitCode::success;
}

std::string what_is_kept(Invocation& invocation, const Json& run) {
  const std::string id = run["id"];
  if (run["workspace"] != "folder") {
    return fmt::format("Its work was not landed, so the branch agentd/{0} and refs/agentd/{0}/ are kept.", id);
  }
  return fmt::format(
      "Its files are kept under refs/agentd/{0}/; `git -C {1} archive --worktree-attributes {2} > {0}.tar` gets them.",
      id, shell_quote(invocation.repository().root.string()), text_member(run, "tip").substr(0, 12));
}

ExitCode delete_run(Invocation& invocation) {
  const std::string id = invocation.value("RUN");
  const Json run = invocation.link().get(run_path(id));
  const Json reply = invocation.link().call("DELETE", run_path(id) + (invocation.has("force") ? "?force=true" : ""));
  invocation.print(
      reply, fmt::format("Deleted {}.{}", id, reply["kept_refs"].empty() ? "" : " " + what_is_kept(invocation, run)));
  return ExitCode::success;
}

} // namespace

std::vector<Verb> act_verbs() {
  const Option reason = {"--reason", "Why; the report shows it", Takes::value, true};
  const Option named_run = {"--run", "The run, such as r1; by default the newest"};
  return {
      {"land",
       "Put a completed run's change on your branch",
       {run_option(),
        {"--onto", "The branch; by default the one that the run started from"},
        {"--squash", "Make one commit, with your identity, hooks and signing", Takes::nothing},
        {"-m,--message", "That commit's message; implies --squash"},
        {"--no-commit", "Leave the change in the checkout, uncommitted", Takes::nothing},
        {"--unverified", "Land although nothing verified the result", Takes::nothing}},
       land},
      {"retry",
       "Run a task and its descendants again, and follow the run",
       {{"TASK", "[RUN/]TASK, or a RUN for all that failed in it"},
        {"--note", "Add this to the task's prompt"},
        {"--agent", "Give the task to this agent"},
        {"--detach", "Start it and return at once", Takes::nothing}},
       retry,
       Outside::joins},
      {"cancel",
       "Stop a run or a task; its work is kept",
       {{"RUN", "A RUN or [RUN/]TASK; by default the run that is going"}},
       cancel,
       Outside::joins},
      {"waive",
       "Let a gate pass for the present tree",
       {{"GATE", "Such as verify_complete", Takes::value, true}, run_option(), named_run, reason},
       waive,
       Outside::joins},
      {"accept",
       "Accept your own changes in a checkout run",
       {{"PATH", "Paths or patterns, from the repository's root", Takes::values, true}, named_run, reason},
       accept},
      {"finish", "Check and audit a checkout run, and end it if its gates pass", {run_option()}, finish},
      {"delete",
       "Remove a run's records",
       {{"RUN", "The run", Takes::value, true}, {"--force", "Also remove work that was not landed", Takes::nothing}},
       delete_run,
       Outside::joins},
  };
}

} // namespace agentd::cli
