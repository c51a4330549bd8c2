#pragma once

#include "agentd/engine/run_site.hpp"
#include "agentd/git/tree_files.hpp"

namespace agentd::artefacts {

/// A run's present files, or those that one of its attempts left.
struct Result {
  engine::RunSite site;
  std::string commit;
  std::string tree;
  std::string task; ///< "" for the run's.

  git::TreeFiles files() const { return {site.shadow, tree}; }

  /// "r1" or "r1/report".
  std::string name() const { return site.run.id + (task.empty() ? "" : "/" + task); }
};

/// With a task but attempt 0, its last attempt that left files. Throws `no_files` if there is none.
Result find_result(engine::Engine& engine, const std::string& run_id, const std::string& task_id, std::int64_t attempt);

/// For each task that has one, the attempt whose files never reached the run's.
std::vector<core::Attempt> unmerged_attempts(engine::Engine& engine, const std::string& run_id);

} // namespace agentd::artefacts
