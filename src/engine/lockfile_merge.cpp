#include "agentd/engine/lockfile_merge.hpp"

#include "agentd/core/lockfiles.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

/// Every other merge waits meanwhile.
constexpr Millis k_longest_regeneration = std::chrono::minutes(5);

/// A change to a lockfile alone, such as an upgrade, follows from no manifest, and regenerating would lose it.
bool can_regenerate(const Strings& conflicts, const Strings& changed, const Strings& files_at_tip) {
  const Strings affected = core::lockfiles_of(changed, files_at_tip);
  return std::ranges::all_of(
      conflicts, [&](const std::string& path) { return contains(affected, path) && contains(changed, path); });
}

Strings commands_for(const Strings& lockfiles) {
  Strings commands;
  for (const std::string& path : lockfiles) {
    const std::string folder = fs::path(path).parent_path();
    const std::string_view command = core::lockfile_at(path)->regenerate;
    commands.push_back(folder.empty() ? std::string(command)
                                      : fmt::format("cd {} && ({})", shell_quote("./" + folder), command));
  }
  return commands;
}

/// Why what the package managers did cannot be taken, or "".
std::string objection_to(const core::Observation& seen, const Strings& lockfiles) {
  for (const core::Change& change : seen.changes) {
    if (!contains(lockfiles, change.path)) {
      return "it also changed " + change.path;
    }
    if (change.kind != core::ChangeKind::modified || change.type != core::EntryType::file) {
      return "it left no file at " + change.path;
    }
  }
  return "";
}

} // namespace

std::string regenerate_lockfiles(OngoingAttempt& attempt, const core::Run& run, git::Merge& merged) {
  const git::Shadow& shadow = attempt.site.shadow;
  core::Audit& audit = attempt.record.audit.value();
  if (merged.conflicts.empty() || !std::ranges::all_of(merged.conflicts, core::lockfile_at) ||
      !can_regenerate(merged.conflicts, core::paths_of(audit.changes), shadow.files(run.tree))) {
    return "";
  }
  const std::string start_tree = shadow.revert_paths(merged.tree, run.tree, merged.conflicts);
  RunSite site = attempt.site;
  site.run.settings.setup.clear(); // It would refuse a lockfile that does not fit the manifests.
  Worktree worktree(site, std::make_unique<WorktreeHome>(run, Use::once, attempt.stop), attempt.folder / "lockfiles",
                    core::Scope({}, {}, {}));
  worktree.prepare(shadow.commit(start_tree, {run.tip}, "A merge before its lockfiles"), attempt.log(), attempt.stop);
  platform::Command how = site.command(worktree.folder(), attempt.stop);
  how.timeout = std::min(Millis(run.settings.timeout_ms), k_longest_regeneration);
  const auto checks = run_checks(commands_for(merged.conflicts), "regenerate", how, attempt.log());
  const Snapshot snapshot = worktree.snapshot(start_tree);
  worktree.release();

  if (const core::Check* failure = core::first_failure(checks)) {
    return failure->describe();
  }
  if (!all_passed(checks)) {
    attempt.note_stop();
    return "it was stopped";
  }
  if (std::string objection = objection_to(snapshot.seen, merged.conflicts); !objection.empty()) {
    return objection;
  }
  for (const std::string& path : merged.conflicts) {
    audit.warnings.push_back({"Regenerated after a merge conflict", path, attempt.card.id});
  }
  merged = {snapshot.tree};
  return "";
}

} // namespace agentd::engine
