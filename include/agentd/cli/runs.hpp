#pragma once

#include "agentd/cli/verb.hpp"

// What the verbs that name a run or a task share.
namespace agentd::cli {

inline Option run_option() {
  return {"RUN", "The run, such as r1; by default the newest"};
}

/// The run that was named, or the newest that is no conversation, thread, evaluation or scheduled run.
std::string run_to_show(Invocation& invocation, const std::string& named);

/// The same for a verb that acts: if the newest run qualifies and so does another, the user must name one.
std::string run_to_act_on(Invocation& invocation, const std::string& named,
                          const std::function<bool(const Json&)>& qualifies);

/// An argument that may be RUN, RUN/TASK or TASK. A part that it lacks is "".
struct Subject {
  std::string run;
  std::string task;
};

/// "[RUN/]ID" as its two parts.
Subject split_id(const std::string& argument);

Subject parse_subject(Invocation& invocation, const std::string& argument);

/// The same for an argument that is [RUN/]TASK; the run is the newest unless it was named.
Subject parse_task(Invocation& invocation, const std::string& argument);

std::string run_path(const std::string& run_id);
std::string task_path(const std::string& run_id, const std::string& task_id);

/// The run with all its tasks.
Json fetch_run(daemon::Link& link, const std::string& run_id);

bool is_chat(const Json& run);

/// "2026-01-31 09:05" for a timestamp.
std::string to_the_minute(const std::string& timestamp);

/// Its status, tasks, gates and the next step.
std::string describe_run(const Invocation& invocation, const Json& run);

/// A task's status, or its phase while it runs.
std::string task_state(const Json& task);

ExitCode exit_code_of(const Json& run);

/// Follows a run until it stops running, prints it and returns its exit code. On a terminal it asks for the decisions
/// that the run waits for, and goes on.
ExitCode follow_and_print(Invocation& invocation, const std::string& run_id, std::optional<std::int64_t> after);

void tell_notes(const Strings& warnings);

/// For a run that has just been created: tells its warnings, and follows it unless --detach was given.
ExitCode follow_new_run(Invocation& invocation, const Json& run);

/// Sends a request that sets a run going, and follows the run unless --detach was given.
ExitCode act_and_follow(Invocation& invocation, const std::string& run_id, const std::string& path, const Json& body);

bool is_unfinished(const Json& run);

/// Whether it is a completed branch run with commits that have not been landed.
bool has_change_to_land(const Json& run);

/// The run that was named, or else the only unfinished one that qualifies, or else the newest.
std::string run_going(Invocation& invocation, const std::string& named,
                      const std::function<bool(const Json&)>& qualifies);

} // namespace agentd::cli
