#pragma once

#include "agentd/core/run.hpp"
#include "agentd/util/error.hpp"

// A run that judges a change which was made elsewhere. It opens with that change as its tip, and has no branch.
namespace agentd::core {

/// No run file or plan can give a run this mode.
inline constexpr Mode k_change_review_mode = Mode::verify;

inline bool is_change_review(const Run& run) {
  return run.settings.mode == k_change_review_mode;
}

/// The branch that is kept at the run's tip, or "".
inline std::string own_branch(const Run& run) {
  return is_change_review(run) ? "" : run.branch();
}

/// No audit has seen such a change, so it must not pass for agentd's work. `act` is such as "landed".
inline void refuse_change_review(const Run& run, std::string_view act) {
  if (is_change_review(run)) {
    throw conflict("nothing_to_land",
                   fmt::format("{} only reviews a change that was made elsewhere, so it cannot be {}", run.id, act));
  }
}

} // namespace agentd::core
