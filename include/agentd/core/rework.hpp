#pragma once

#include "agentd/core/run_state.hpp"

namespace agentd::core {

/// What follows from open P0 or P1 findings or a failed run-level check. At most one part is set.
struct Rework {
  std::string try_on_base; ///< The command that must first be tried there.
  std::optional<Approval> question;
  std::map<Position, std::string> feedback; ///< The Workers to send back.
  Strings findings;                         ///< Those that the feedback names.
};

Rework plan_rework(const RunState& state);

/// What a Worker is told of a finding that it is sent back for.
std::string request_to_fix(const Finding& finding);

// How the `source` of a finding from a pull request starts. The rest says which check or comment it is.
constexpr std::string_view k_pull_request_check = "pull-request-check:";
constexpr std::string_view k_pull_request_comment = "pull-request-comment:";

/// No agent can close such a finding, as none can see the check pass.
bool is_pull_request_check(const Finding& finding);
bool is_from_pull_request(const Finding& finding);

/// Whether a finding's Worker has been sent back for it, and only the owner, or its pull request, can say if that will
/// do.
bool awaits_owner(const RunState& state, const Finding& finding);

/// How a command did on the base commit, if it was tried there.
const Check* on_base(const Run& run, const std::string& command);

/// Why the run's `reproduce` command cannot show a fix, or "".
std::string problem_with_reproduction(const Run& run);

} // namespace agentd::core
