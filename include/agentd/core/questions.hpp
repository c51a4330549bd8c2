#pragma once

#include "agentd/core/run_state.hpp"

// The blockers and budgets that agentd puts to the owner.
namespace agentd::core {

constexpr const char* k_fails_on_base = "fails_on_base";
constexpr const char* k_unowned_failure = "unowned_failure";

/// Puts an approval in the state as it now stands, or drops it if the rules need it no more.
void note_approval(RunState& state, const Approval& approval);

/// The answer to a question about the whole run, if one holds.
const Approval* answer_to(const RunState& state, const Approval& question);

/// The question to ask if the run's budget keeps a task from starting.
std::optional<Approval> budget_question(const RunState& state);

/// Takes out and returns the requests that no longer matter. `standing` is the run's own, if it has one.
std::vector<Approval> withdraw_moot_questions(RunState& state, const std::optional<Approval>& standing);

bool is_pending(const RunState& state, const Approval& question);

} // namespace agentd::core
