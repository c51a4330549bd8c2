#pragma once

#include "agentd/core/run_state.hpp"

// The rules for the tasks that agentd adds to a request: its Router, its Planner and its Leader's.
namespace agentd::core {

constexpr const char* k_router = "router";
constexpr const char* k_planner = "planner";
constexpr const char* k_final_answer = "final-answer";
constexpr const char* k_review_suffix = ".review";

/// The code of the question about a deliverable that its Leader never accepted.
constexpr const char* k_not_accepted = "not_accepted";

/// Whether agentd keeps the id for such a task.
bool is_reserved_id(std::string_view id);

/// A card for one of those roles, which reads everything and writes nothing.
Card deciding_card(Role role, std::string id, std::string title, std::string agent);

/// Adds a review after each Worker, for which the Worker's dependents wait too, and the final answer after all.
void add_leader_cards(std::vector<Card>& cards, const std::string& agent, const std::string& member);

/// Whether a Router or Planner has yet to answer the request or have its plan approved.
bool is_being_planned(const RunState& state);

std::optional<Position> final_answer_of(const TaskGraph& tasks);
std::optional<Position> review_of(const TaskGraph& tasks, Position worker);

/// Whether the Leader may send its Worker back once more.
bool may_return(const Run& run, const Task& review, const Task& worker);

/// Starts the Worker again with the Leader's feedback, and the review after it.
void return_deliverable(RunState& state, Position review, const std::string& feedback);

/// Completes a task that waited for the owner's word, and frees what it held up.
void complete_by_decision(TaskGraph& tasks, Position position, const std::string& reason);

/// Throws if these cards would escape a request's approval, its checks or its Leader.
void require_addable(const RunState& state, const std::vector<Card>& cards);

/// Throws for a Router or Planner whose decision has been acted on.
void require_repeatable(const RunState& state, Position position);

} // namespace agentd::core
