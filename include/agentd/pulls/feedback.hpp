#pragma once

#include "agentd/pulls/outlet.hpp"

namespace agentd::pulls {

/// What one look at a pull request's pushed commit calls for.
struct Feedback {
  std::vector<core::Finding> raised;
  std::vector<core::Finding> closed; ///< With their new status and its reason.
  Strings strangers;                 ///< The authors of the comments that are now ignored.
  State state = State::checking;     ///< Unless something is raised.
  std::string reason;
};

/// Reads checks and comments, and compares them with the run's findings. It notes in `pull` the checks that it saw and
/// the comments that it ignores.
Feedback gather_feedback(const Outlet& outlet, Pull& pull, const std::vector<core::Finding>& known);

} // namespace agentd::pulls
