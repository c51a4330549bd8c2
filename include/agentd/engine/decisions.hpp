#pragma once

#include "agentd/engine/ongoing_attempt.hpp"

// A Router, Planner, Leader or assessing Researcher ends its attempt with a decision, which takes effect only once the
// attempt has passed its audit. An agent makes it with a tool; a command writes the same arguments to $AGENTD_RESULT
// under the tool's name.
namespace agentd::engine {

constexpr const char* k_ask_user = "ask_user";
constexpr const char* k_choose_studio = "choose_studio";
constexpr const char* k_propose_plan = "propose_plan";
constexpr const char* k_submit_review = "submit_review";
constexpr const char* k_deliver_answer = "deliver_answer";
constexpr const char* k_assess_evidence = "assess_evidence";

constexpr bool decides(core::Role role) {
  return core::shapes_plan(role) || role == core::Role::leader || role == core::Role::researcher;
}

/// Played by the Leader of `studio`, unless that is "".
core::Card planner_card(store::Reader& reader, const core::Run& run, const std::string& studio);

/// The call as `Attempt::decision` keeps it, with its `tool` and a `summary`. Throws, saying what to mend.
Json checked_decision(Engine& engine, store::Reader& reader, const core::Run& run, const core::Card& card,
                      const std::string& tool, const Json& arguments);

/// Has the attempt's end carry out its decision, or fails it for the lack of one.
void take_decision(OngoingAttempt& attempt);

/// Fails the attempt if its card names a member who is gone, and whose instructions it would lack.
void require_member(OngoingAttempt& attempt);

/// A Leader does not judge what the owner has edited. Returns whether this is such a review, and then gives its result.
bool accept_owners_edit(OngoingAttempt& attempt);

} // namespace agentd::engine
