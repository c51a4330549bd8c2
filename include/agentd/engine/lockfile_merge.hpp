#pragma once

#include "agentd/engine/ongoing_attempt.hpp"

namespace agentd::engine {

/// If the only conflicts are in lockfiles whose manifests the attempt changed, has their package managers make them
/// again from the versions at the run's tip, and takes the result as the merge. Returns why that failed, or "".
std::string regenerate_lockfiles(OngoingAttempt& attempt, const core::Run& run, git::Merge& merged);

} // namespace agentd::engine
