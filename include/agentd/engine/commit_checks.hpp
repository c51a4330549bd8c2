#pragma once

#include "agentd/engine/run_site.hpp"

namespace agentd::engine {

/// Runs commands on a commit, in a worktree where no agent has written. A `setup` command that fails comes first in
/// the result. Output goes to the log in `records`.
std::vector<core::Check> check_commit(const RunSite& site, const std::string& commit, const Strings& commands,
                                      const fs::path& records, const std::stop_token& stop);

/// Runs the run's `verify` so; for a checkout run, in place.
std::vector<core::Check> verify_commit(const RunSite& site, const std::string& commit, const fs::path& records,
                                       const std::stop_token& stop);

} // namespace agentd::engine
