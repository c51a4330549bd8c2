#include "agentd/engine/checkout_run.hpp"
#include "agentd/engine/lockfile_merge.hpp"

namespace agentd::engine {
namespace {

git::Merge merge_onto(const OngoingAttempt& attempt, const core::Run& run, const core::Audit& audit) {
  const git::Shadow& shadow = attempt.site.shadow;
  if (run.tip == attempt.record.start_commit) {
    return {audit.tree};
  }
  git::Merge merged = shadow.merge(run.tip, attempt.record.commit);
  // Git follows renames, which can take a change to a path that was never audited.
  const Strings audited_paths = core::paths_of(audit.changes);
  const std::set<std::string> audited(audited_paths.begin(), audited_paths.end());
  for (const core::Change& change : shadow.diff(run.tree, merged.tree)) {
    if (!audited.contains(change.path)) {
      append_new(merged.conflicts, {change.path});
    }
  }
  return merged;
}

} // namespace

void merge_work(OngoingAttempt& attempt) {
  core::Attempt& record = attempt.record;
  if (!record.audit) {
    return;
  }
  const git::Shadow& shadow = attempt.site.shadow;
  std::optional<SharedCheckout> checkout;
  const core::Run run = attempt.site.run.in_checkout() ? checkout.emplace(attempt.engine, attempt.key.run_id).run()
                                                       : attempt.engine.read_run(attempt.key.run_id);
  git::Merge merged = merge_onto(attempt, run, *record.audit);
  const std::string setback = regenerate_lockfiles(attempt, run, merged);
  if (checkout && merged.conflicts.empty()) {
    merged.conflicts = checkout->write(merged.tree);
  }
  const char* place = checkout ? "the checkout" : "the run branch";
  for (const std::string& path : merged.conflicts) {
    record.audit->conflicts.push_back({fmt::format("Conflicts with {}", place), path, record.task_id});
  }
  if (!merged.conflicts.empty()) {
    attempt.outcome.violated = true;
    attempt.fail("merge_conflict", fmt::format("merge conflict with {} in {}{}", place, join_some(merged.conflicts),
                                               setback.empty() ? "" : "; regenerating it failed: " + setback));
    return;
  }
  attempt.merged_tree = merged.tree;
  record.merged_commit = run.tip == record.start_commit
                             ? record.commit
                             : shadow.commit(merged.tree, {run.tip, record.commit},
                                             fmt::format("Merge task {} of {}", record.task_id, run.id));
  if (checkout) {
    git::set_refs(attempt.site.refs(), {{ref_prefix(run.id) + "/tip", record.merged_commit}});
  }
}

} // namespace agentd::engine
