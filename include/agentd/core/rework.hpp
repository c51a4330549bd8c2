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

/// Whether a finding's Worker has been sent back for it, and only the owner can say if that will do.
bool awaits_owner(const RunState& state, const Finding& finding);

/// How a command did on the base commit, if it was tried there.
const Check* on_base(const Run& run, const std::string& command);

/// Why the run's `reproduce` command cannot show a fix, or "".
std::string problem_with_reproduction(const Run& run);

} // namespace agentd::core
