#include "agentd/cli/runs.hpp"

#include "agentd/cli/progress.hpp"
#include "agentd/cli/questions.hpp"
#include "agentd/cli/request_text.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/store/reader.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

Json newest_runs(Invocation& invocation, int limit) {
  Json runs = invocation.link().get(fmt::format("/runs?scheduled=false&limit={}", limit))["items"];
  if (runs.empty() && !invocation.link().get("/runs?limit=1")["items"].empty()) {
    throw not_found("no_runs", "there are only scheduled runs; name one of those that `agentd runs` shows");
  }
  if (runs.empty()) {
    throw not_found("no_runs", invocation.link().get("/conversations?limit=1")["items"].empty()
                                   ? "there is no run yet; start one with `agentd ask TEXT` or `agentd run FILE`"
                                   : "there are only conversations; name one of those that `agentd chat --list` shows");
  }
  return runs;
}

} // namespace

std::string run_to_show(Invocation& invocation, const std::string& named) {
  return named.empty() ? text_member(newest_runs(invocation, 1)[0], "id") : named;
}

std::string run_to_act_on(Invocation& invocation, const std::string& named,
                          const std::function<bool(const Json&)>& qualifies) {
  if (!named.empty()) {
    return named;
  }
  const Json runs = newest_runs(invocation, 100);
  Strings candidates;
  for (const Json& run : runs) {
    if (qualifies(run)) {
      candidates.push_back(
          fmt::format("{} ({})", text_member(run, "id"), head(first_line(text_member(run, "title")), 40)));
    }
  }
  if (candidates.size() > 1 && qualifies(runs[0])) {
    throw bad_input("ambiguous_run", "several runs qualify, so name one: " + join_some(candidates, 10));
  }
  return runs[0]["id"];
}

bool is_chat(const Json& run) {
  return member(run, "kind") == "chat";
}

bool is_unfinished(const Json& run) {
  return run["status"] == "running" || run["status"] == "waiting";
}

bool has_change_to_land(const Json& run) {
  return run["status"] == "completed" && run["workspace"] == "branch" && run["landing"].is_null() &&
         run["tip"] != run["base"];
}

std::string run_going(Invocation& invocation, const std::string& named,
                      const std::function<bool(const Json&)>& qualifies) {
  if (!named.empty()) {
    return named;
  }
  Strings ids;
  for (const char* path : {"/runs?status=running", "/runs?status=waiting"}) {
    for (const Json& run : invocation.link().get_all(path)) {
      if (text_member(run, "schedule").empty() && qualifies(run)) {
        ids.push_back(run["id"]);
      }
    }
  }
  if (ids.size() > 1) {
    throw bad_input("ambiguous_run", "several runs qualify, so name one: " + join_some(ids, 10));
  }
  return run_to_show(invocation, join(ids));
}

Subject split_id(const std::string& argument) {
  const auto slash = argument.find('/');
  return {slash == std::string::npos ? "" : argument.substr(0, slash), argument.substr(slash + 1)};
}

Subject parse_subject(Invocation& invocation, const std::string& argument) {
  if (store::run_number(argument) == 0) {
    return split_id(argument);
  }
  // A task may be called r2 as well; a run of that name comes first.
  const bool is_run = invocation.link().send({"GET", http::k_api_prefix + run_path(argument)}).status != 404;
  const bool is_task =
      !is_run &&
      invocation.link().send({"GET", http::k_api_prefix + task_path(run_to_show(invocation, ""), argument)}).status ==
          200;
  return is_task ? Subject{"", argument} : Subject{argument, ""};
}

Subject parse_task(Invocation& invocation, const std::string& argument) {
  const Subject subject = split_id(argument);
  return {run_to_show(invocation, subject.run), subject.task};
}

std::string run_path(const std::string& run_id) {
  return "/runs/" + http::escape(run_id);
}
std::string task_path(const std::string& run_id, const std::string& task_id) {
  return run_path(run_id) + "/tasks/" + http::escape(task_id);
}

Json fetch_run(daemon::Link& link, const std::string& run_id) {
  Json run = link.get(run_path(run_id));
  run["tasks"] = link.get_all(run_path(run_id) + "/tasks");
  return run;
}

ExitCode exit_code_of(const Json& run) {
  if (run["status"] == "completed") {
    return ExitCode::success;
  }
  return is_unfinished(run) ? ExitCode::waiting : ExitCode::failed;
}

ExitCode follow_and_print(Invocation& invocation, const std::string& run_id, std::optional<std::int64_t> after) {
  follow_run(invocation.link(), run_id, after);
  for (daemon::Link& link = invocation.link(); !invocation.json;) {
    const std::int64_t before = link.get("/status")["last_seq"];
    if (!ask_at_terminal(link, run_id)) {
      break;
    }
    follow_run(link, run_id, link.get(run_path(run_id))["status"] == "running" ? std::optional(before) : std::nullopt);
  }
  const Json run = fetch_run(invocation.link(), run_id);
  invocation.print(run, run["request"].is_null() ? describe_run(invocation, run) : describe_request(invocation, run));
  return exit_code_of(run);
}

void tell_notes(const Strings& warnings) {
  for (const std::string& warning : warnings) {
    tell("note: " + printable_line(warning));
  }
}

ExitCode follow_new_run(Invocation& invocation, const Json& run) {
  const std::string id = run["id"];
  tell_notes(run["warnings"]);
  if (invocation.has("detach")) {
    invocation.print(invocation.json ? fetch_run(invocation.link(), id) : run,
                     fmt::format("{} started. Follow it with: {}", id, command_hint(invocation.folder, "wait " + id)));
    return ExitCode::success;
  }
  tell(fmt::format("{0} started{1}. It goes on if you press Ctrl-C; `agentd cancel {0}` stops it.", id,
                   run["request"].is_null() ? " with " + count_of(run["counts"]["total"], "task") : ""));
  return follow_and_print(invocation, id, 0);
}

ExitCode act_and_follow(Invocation& invocation, const std::string& run_id, const std::string& path, const Json& body) {
  daemon::Link& link = invocation.link();
  const std::int64_t before = link.get("/status")["last_seq"];
  link.call("POST", path, dump_json(body), daemon::WithEnvironment::yes);
  const Json run = fetch_run(link, run_id);
  if (invocation.has("detach")) {
    invocation.print(
        run, fmt::format("{} goes on. Follow it with: {}", run_id, command_hint(invocation.folder, "wait " + run_id)));
    return ExitCode::success;
  }
  return follow_and_print(invocation, run_id, run["status"] == "running" ? std::optional(before) : std::nullopt);
}

} // namespace agentd::cli
