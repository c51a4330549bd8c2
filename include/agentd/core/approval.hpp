#pragma once

#include "agentd/core/card.hpp"

namespace agentd::core {

enum class ApprovalKind { skill, scope, blocker, budget, plan, question };
constexpr auto enum_names(ApprovalKind /*unused*/) {
  return std::array{"skill", "scope", "blocker", "budget", "plan", "question"};
}

enum class ApprovalStatus { pending, approved, denied, withdrawn };
constexpr auto enum_names(ApprovalStatus /*unused*/) {
  return std::array{"pending", "approved", "denied", "withdrawn"};
}

/// Something that waits for a decision. It is decided once, or withdrawn when it no longer matters.
struct Approval {
  std::string id; ///< Within its run: S001, S002, ... for skills, and A001, ... for the rest.
  std::string run_id;
  ApprovalKind kind = ApprovalKind::skill;
  ApprovalStatus status = ApprovalStatus::pending;
  std::string task_id;
  std::string requested_skill;
  Strings scope; ///< For a scope request, the paths to add. For a skill, only a note of where it is to be used.
  std::string reason;
  std::string risk;
  Strings approved_scope;
  bool expires_after_task = true; ///< If not, the run's other tasks may use the skill too.
  std::string decided_by;
  std::string decision_note;
  std::string created_at;
  std::string decided_at;

  // The rest is for those that only the owner decides. One that concerns the whole run has no task.
  std::string code;    ///< A stable name for the question.
  std::string subject; ///< What it is about: a command, a tree.
  int round = 0;       ///< The task's attempt or the run's chance that raised it.
  std::string detail;
  Strings choices;    ///< The Workers that could be sent back.
  std::string worker; ///< The one that was named.
  Budget budget;      ///< The limits that approving sets.

  Strings questions;
  Strings answers;         ///< In the same order.
  std::string plan;        ///< A JSON object with all defaults filled in: as proposed, or as the owner edited it.
  std::vector<Card> cards; ///< All that approving the plan starts, the Leader's too.

  bool is_pending() const { return status == ApprovalStatus::pending; }

  /// A main agent may decide the others.
  bool is_for_owner() const { return kind != ApprovalKind::skill && kind != ApprovalKind::scope; }

  /// "api asks for the skill pdf"
  std::string describe() const {
    if (is_for_owner()) {
      return reason;
    }
    return fmt::format("{} asks for {}", task_id,
                       kind == ApprovalKind::skill ? "the skill " + requested_skill : "the paths " + join_some(scope));
  }
};

/// What becomes of a request in a run that nobody watches.
enum class ApprovalPolicy { wait, deny, fail };
constexpr auto enum_names(ApprovalPolicy /*unused*/) {
  return std::array{"wait", "deny", "fail"};
}

} // namespace agentd::core
