#pragma once

#include "agentd/engine/commit_checks.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/engine/run_site.hpp"

namespace agentd::engine {

/// Carries out the verification that the scheduler started on `commit`, and records it.
void run_verification(Engine& engine, const std::string& run_id, const std::string& commit,
                      const std::stop_token& stop);

/// Tries one of the run's checks on its base commit, and records that.
void try_on_base(Engine& engine, const std::string& run_id, const std::string& command, const std::stop_token& stop);

/// Whether it gets its branch only with its first change, as it may never make one or may yet get another base.
bool branch_awaits_change(const core::Run& run);

/// Sets the run branch to the stored tip, and records that.
void update_branch(Engine& engine, const std::string& run_id);

/// Whether the last `update_branch` failed.
bool branch_was_left_behind(const core::Run& run);

/// A text that changes when the repository's hooks do.
std::string hooks_mark(const git::Repository& repository);

} // namespace agentd::engine
