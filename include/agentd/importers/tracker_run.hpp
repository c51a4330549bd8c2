#pragma once

#include "agentd/engine/engine.hpp"
#include "agentd/importers/trackers.hpp"

namespace agentd::importers {

struct ImportOptions {
  bool dry_run = false;
  bool as_new_run = false; ///< Even if it was imported before.
  std::string base;
};

struct TrackerOutcome {
  core::Run run;                   ///< Its warnings are those of this import. After a dry run it may have no id.
  std::vector<ImportedTask> added; ///< Or to be added.
};

/// Stores the tasks in a branch run, in one transaction. The run of an earlier import gets only those that it lacks.
TrackerOutcome store_tracker(engine::Engine& engine, const git::Repository& repository, const ImportedRun& imported,
                             const ImportOptions& options, const platform::Environment& environment);

struct Assignment {
  Strings tasks;
  bool all = false;      ///< Also every pending task that has no scope.
  Strings allowed_paths; ///< Checked. If empty, each task keeps its own.
  std::string agent;     ///< "" keeps the task's own, and "none" leaves it to an outside agent.
};

/// Returns the ids of the tasks. One that was blocked or cancelled becomes pending.
Strings assign(engine::Engine& engine, engine::RunEdit& edit, const Assignment& assignment);

} // namespace agentd::importers
