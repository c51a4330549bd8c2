#pragma once

#include "agentd/core/scope.hpp"
#include "agentd/git/tracker.hpp"

// In a run's task folder every file is a deliverable, so the habits of a repository do not apply.
namespace agentd::engine {

/// Replaces the user's line-ending, filter and exclude rules in the run's git directory.
void forget_repository_rules(const git::Shadow& shadow);

/// Makes the ignored files that the scope allows count as new ones, unless they are a tool's packages or cache.
void reclaim_ignored(git::Scan& scan, const fs::path& folder, const core::Scope& scope);

} // namespace agentd::engine
