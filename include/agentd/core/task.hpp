#pragma once

#include "agentd/core/card.hpp"

namespace agentd::core {

enum class TaskStatus { pending, running, completed, blocked, failed, cancelled };
constexpr auto enum_names(TaskStatus /*unused*/) {
  return std::array{"pending", "running", "completed", "blocked", "failed", "cancelled"};
}

/// The finer steps of a status. A task that is `deciding` is blocked until the owner answers it or decides its plan.
enum class Phase { none, dependency, preparing, working, auditing, verifying, merging, cancelling, deciding };
constexpr auto enum_names(Phase /*unused*/) {
  return std::array{"",          "dependency", "preparing",  "working", "auditing",
                    "verifying", "merging",    "cancelling", "deciding"};
}

/// What scheduling needs to know of a task. The card's text stays in the store, so that large runs fit in memory.
struct Task {
  std::string id;
  Role role = Role::worker;
  bool launched = false;
  bool is_command = false;
  bool by_owner = false; ///< Its next or last attempt is the owner's edit.
  std::string agent;
  std::string reviews;
  Strings allowed_paths;
  Strings dependencies;
  int max_attempts = 1;

  TaskStatus status = TaskStatus::pending;
  Phase phase = Phase::none;
  std::string reason;
  std::string feedback; ///< For the next attempt.
  int attempts = 0;
  int failures = 0;      ///< Attempts used up since it last started afresh.
  int returns = 0;       ///< How often this Leader has returned its deliverable since then.
  bool violated = false; ///< Its last attempt broke the audit.
  std::string tree;      ///< The tree that a Reviewer's or Verifier's verdict is for.
  bool in_hand = false;  ///< One of the engine's jobs is working on it.
  std::string lease;     ///< Of the outside agent that has claimed it; see claims.hpp.
  std::string holder;

  /// Whether its verdict lapses when the tree changes.
  bool judges_tree() const { return role == Role::reviewer || role == Role::verifier; }

  bool edit_was_tried() const { return status == TaskStatus::completed || status == TaskStatus::failed; }

  /// Whether it stopped without completing, so that nothing that depends on it can run.
  bool is_stuck() const { return status >= TaskStatus::blocked; }
};

Task make_task(const Card& card, int run_max_attempts);

} // namespace agentd::core
