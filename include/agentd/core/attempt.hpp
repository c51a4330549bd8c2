#pragma once

#include "agentd/core/audit.hpp"
#include "agentd/core/finding.hpp"

#include <optional>

namespace agentd::core {

enum class CheckStatus { passed, failed, not_run };
constexpr auto enum_names(CheckStatus /*unused*/) {
  return std::array{"passed", "failed", "not_run"};
}

/// A command that agentd ran itself, or meant to.
struct Check {
  std::string command;
  CheckStatus status = CheckStatus::not_run;
  std::string reason; ///< "exited with 1", "timed out after 30m".
  std::int64_t duration_ms = 0;
  std::string output; ///< The end of it; the whole is in the log.

  /// "`npm test` exited with 1"
  std::string describe() const;
};

/// The first check that failed, if any.
const Check* first_failure(const std::vector<Check>& checks);

/// A check that an agent says it ran.
struct ReportedCheck {
  std::string command;
  std::string result;
  std::string notes;
};

enum class ReportStatus { completed, blocked, failed };
constexpr auto enum_names(ReportStatus /*unused*/) {
  return std::array{"completed", "blocked", "failed"};
}

/// What an agent says about its attempt. All of it is a claim.
struct ResultReport {
  ReportStatus status = ReportStatus::completed;
  std::string role;
  std::string summary;
  std::string handoff_notes;
  std::string workspace_observed;
  std::optional<bool> required_paths_verified;
  Strings required_paths_checked;
  Strings required_paths_missing;
  Strings files_read;
  Strings files_changed;
  Strings tools_used;
  Strings skills_used;
  Strings commands_run;
  Strings risks;
  Strings blockers;
  std::vector<ReportedCheck> validation;
  std::vector<Finding> findings;
  Strings resolved_findings;
  std::string other_fields; ///< A JSON object of the fields that agentd does not know, or "".
  std::string objection;    ///< Not the agent's: why agentd turned "completed" into "blocked".
};

enum class AttemptStatus { running, completed, failed, blocked, cancelled, interrupted };
constexpr auto enum_names(AttemptStatus /*unused*/) {
  return std::array{"running", "completed", "failed", "blocked", "cancelled", "interrupted"};
}

/// One execution of a task. It is never altered once it has ended.
struct Attempt {
  std::string task_id;
  int number = 0;
  AttemptStatus status = AttemptStatus::running;
  std::string code; ///< A stable name for why it did not complete.
  std::string reason;
  std::string feedback; ///< What it was told about the attempt before it.
  Strings notes;        ///< The owner's, that its agent was given.
  std::string agent;
  std::string model; ///< "" if the agent chose it and did not say.
  std::string sandbox = "off";
  std::string session_id;
  std::string worktree; ///< "" for work in a shared checkout.
  std::string holder;   ///< The bridge of the outside agent that claimed it.
  std::string started_at;
  std::string ended_at;
  std::string start_commit;
  std::string start_tree;
  std::string commit;      ///< Its files as it left them, on top of `start_commit`.
  std::string kept_commit; ///< The same less the violations: what a next attempt goes on from.
  std::string merged_commit;
  std::optional<ResultReport> result;
  std::string
      decision;        ///< A JSON object: a Router's, Planner's or Leader's choice, questions, plan, verdict or answer.
  std::string refusal; ///< Why its last try at a decision was refused.
  std::optional<Audit> audit;
  std::vector<Check> checks;
  std::optional<Usage> usage;
  std::int64_t worked_ms = 0; ///< How long its agent or command ran.
  bool turn_finished = false; ///< Its agent ended by itself and in good order.
};

/// The owner's changes to a task's result.
struct ResultEdit {
  std::optional<std::string> summary;
  std::optional<std::string> handoff_notes;
  std::string patch;
};

/// What the owner has left for a task's present or next attempt.
struct Steering {
  Strings notes;   ///< That the agent has not seen yet.
  ResultEdit edit; ///< Counts while the task is `by_owner`.
};

} // namespace agentd::core
