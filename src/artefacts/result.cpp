#include "agentd/artefacts/result.hpp"

#include "agentd/engine/checkout_run.hpp"
#include "agentd/engine/claims.hpp"

#include <algorithm>

namespace agentd::artefacts {

Result find_result(engine::Engine& engine, const std::string& run_id, const std::string& task_id,
                   std::int64_t attempt) {
  const engine::RunSite site(engine, engine::observe_checkout(engine, run_id));
  if (task_id.empty()) {
    if (attempt != 0) {
      throw bad_input("invalid_argument", "an attempt belongs to a task; name the task too");
    }
    return {site, site.run.tip, site.run.tree};
  }
  const auto attempts = engine.store().read(
      [&](store::Reader& reader) { return reader.attempts(run_id, reader.task(run_id, task_id).task.id); });
  const auto found = std::find_if(attempts.rbegin(), attempts.rend(), [&](const core::Attempt& each) {
    return !each.commit.empty() && (attempt == 0 || each.number == attempt);
  });
  if (found == attempts.rend()) {
    throw not_found("no_files", fmt::format("{}/{} has left no files{}", run_id, task_id,
                                            attempt == 0 ? "" : fmt::format(" in attempt {}", attempt)));
  }
  return {site, found->commit, site.shadow.tree_of(found->commit), found->task_id};
}

std::vector<core::Attempt> unmerged_attempts(engine::Engine& engine, const std::string& run_id) {
  return engine.store().read([&](store::Reader& reader) {
    std::vector<core::Attempt> unmerged;
    for (const core::Task& task : reader.task_states(run_id)) {
      const auto attempts = task.attempts > 0 ? reader.attempts(run_id, task.id) : std::vector<core::Attempt>();
      if (const core::Attempt* last = engine::unfinished_work(attempts)) {
        unmerged.push_back(*last);
      }
    }
    return unmerged;
  });
}

} // namespace agentd::artefacts
