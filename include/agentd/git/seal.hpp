#pragma once

#include "agentd/git/shadow.hpp"

namespace agentd::git {

/// Cuts a run off from the user's repository. From now on its worktrees borrow no objects and get no refs, and its
/// programs always run in a sandbox that hides these paths.
void seal(const Shadow& shadow, const std::vector<fs::path>& hidden);

/// Nothing if the run is not sealed.
std::optional<std::vector<fs::path>> hidden_by_seal(const Shadow& shadow);

/// The git directory and every checkout: all places where a tracked file can be read.
std::vector<fs::path> places_of(const Repository& repository, const platform::Environment& environment);

} // namespace agentd::git
