#pragma once

#include "agentd/core/budget.hpp"
#include "agentd/util/names.hpp"

#include <array>
#include <cstdint>

namespace agentd::core {

/// agentd adds the last four itself, to a run that starts from words.
enum class Role { explorer, worker, reviewer, verifier, router, planner, leader, researcher };
constexpr auto enum_names(Role /*unused*/) {
  return std::array{"Explorer", "Worker", "Reviewer", "Verifier", "Router", "Planner", "Leader", "Researcher"};
}

/// Whether it decides what a request needs.
constexpr bool shapes_plan(Role role) {
  return role == Role::router || role == Role::planner;
}

enum class Mode { research, implement, fix, review, refactor, verify };
constexpr auto enum_names(Mode /*unused*/) {
  return std::array{"research", "implement", "fix", "review", "refactor", "verify"};
}

/// What a task is to do and may touch. Once an attempt has started, only the owner's decisions change it.
struct Card {
  std::string id;
  Role role = Role::worker;
  Mode mode = Mode::implement;
  std::string title;
  std::string objective;
  std::string context;
  std::string session_name;
  std::string runtime; ///< A label only; `agent` decides what runs.
  std::string agent;
  std::string command;
  std::string member;  ///< Of the run's studio: whose instructions, soul and skills it has.
  std::string reviews; ///< For a Leader, the Worker whose deliverable it judges; "" for the final answer.
  Strings dependencies;
  Strings allowed_paths;
  Strings required_paths;
  Strings blocked_paths; ///< Besides the defaults.
  Strings allowed_commands;
  Strings blocked_commands;
  Strings may_use_skills;
  Strings forbidden_skills;
  Strings tools_used;
  Strings validation_required;
  Strings stop_conditions;
  Strings verify;
  Strings memory; ///< The project's recent notes when it was made.
  bool may_spawn_subagents = false;
  int subagent_budget = 0;
  int max_attempts = 0;        ///< 0: the run's.
  std::int64_t timeout_ms = 0; ///< 0: the run's.
  Budget budget;               ///< On top of the run's `task_budget`.
  std::string check_lock;      ///< "": the run's.

  /// Whether agentd starts it, as against an outside agent claiming it.
  bool is_launched() const { return !agent.empty() || !command.empty(); }
};

/// The value of `agent` that leaves a task to an outside agent.
constexpr const char* k_no_agent = "none";

/// In place of an agent's name, on an attempt that is the owner's edit.
constexpr const char* k_owner = "owner";

/// Why an id cannot be a folder's name and a part of a git ref, or "" if it can.
std::string problem_with_id(std::string_view id);

/// The names of the roles that a user or an agent can give a card.
Strings open_roles();

/// The mode of a card that names none.
Mode usual_mode(Role role, Mode run_mode);

/// The tools of a card that declares none.
Strings usual_tools(Role role);

/// A dependency cycle as a path that ends where it starts; empty if there is none. Unknown ids are passed over.
Strings find_cycle(const std::vector<Card>& cards);

} // namespace agentd::core
