#include "agentd/core/lockfiles.hpp"
#include "agentd/core/report_rules.hpp"
#include "agentd/engine/attempt_replay.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/engine/claims.hpp"
#include "agentd/engine/observation.hpp"
#include "agentd/engine/ongoing_attempt.hpp"
#include "agentd/platform/system.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

/// An outside agent is told its folder in advance, and may go on writing there after its claim has ended.
std::unique_ptr<WorktreeHome> new_home(const OngoingAttempt& attempt) {
  const core::Run& run = attempt.site.run;
  return attempt.card.is_launched()
             ? std::make_unique<WorktreeHome>(run, Use::agents, attempt.stop)
             : std::make_unique<WorktreeHome>(worktrees_root(run),
                                              attempt_home(run, attempt.key.task_id, attempt.key.number));
}

Worktree& move_into(OngoingAttempt& attempt, std::unique_ptr<WorktreeHome> home) {
  return attempt.worktree.emplace(attempt.site, std::move(home), attempt.folder, attempt.scope());
}

/// The scope by which these changes, which led to `tree`, are judged.
core::Scope scope_for(const OngoingAttempt& attempt, const std::string& tree, const Strings& changed) {
  return core::scope_with_lockfiles(attempt.card, attempt.site.run.settings.exemptions,
                                    package_files(attempt.site.shadow, tree, changed));
}

void carry_earlier_work(OngoingAttempt& attempt, Worktree& worktree) {
  const core::Attempt* earlier = unfinished_work(attempt.earlier);
  if (earlier == nullptr) {
    return;
  }
  const git::Shadow& shadow = attempt.site.shadow;
  const git::Merge merged = shadow.merge(attempt.record.start_commit, earlier->kept_commit);
  Strings paths = core::paths_of(shadow.diff(attempt.record.start_tree, merged.tree));
  const core::Scope scope = scope_for(attempt, merged.tree, paths);
  std::erase_if(paths,
                [&](const std::string& path) { return contains(merged.conflicts, path) || !scope.allows(path); });
  worktree.carry(merged.tree, paths);
  if (!merged.conflicts.empty()) {
    attempt.note =
        fmt::format("Others have since changed {}. Your edits to those are not in the folder; see `git show {}`.",
                    join(merged.conflicts), earlier->kept_commit);
  }
  if (std::ranges::any_of(paths, core::describes_packages)) {
    // The work may have stopped between a manifest and its lockfile, which only the agent can mend.
    const auto checks = worktree.set_up_again(attempt.log(), attempt.stop);
    if (const core::Check* failure = core::first_failure(checks)) {
      attempt.note +=
          fmt::format("\nWith your earlier changes {}, so install the dependencies yourself.", failure->describe());
    }
  }
}

std::string commit_message(const OngoingAttempt& attempt) {
  const core::Card& card = attempt.card;
  const auto& result = attempt.record.result;
  const std::string summary = result && card.command.empty() ? head(result->summary, 2000) : "";
  const std::string subject = card.title != card.id    ? card.title
                              : card.objective.empty() ? attempt.site.run.title
                                                       : card.objective;
  return fmt::format("{}\n\n{}Agentd-Task: {}/{}\nAgentd-Attempt: {}", head(first_line(subject), 100),
                     summary.empty() ? "" : summary + "\n\n", attempt.key.run_id, card.id, attempt.key.number);
}

/// Puts the attempt's files under a ref, so that they outlive the worktree.
void keep_files(OngoingAttempt& attempt, const core::Audit& audit) {
  if (audit.changes.empty()) {
    return;
  }
  core::Attempt& record = attempt.record;
  const git::Shadow& shadow = attempt.site.shadow;
  const std::string ref =
      fmt::format("{}/attempts/{}/{}", ref_prefix(attempt.key.run_id), record.task_id, record.number);
  record.commit = shadow.commit(audit.tree, {record.start_commit}, commit_message(attempt));
  record.kept_commit = attempt.is_worker() ? record.commit : "";
  std::map<std::string, std::string> refs = {{ref, record.commit}};
  if (attempt.is_worker() && !audit.ok()) {
    Strings paths;
    std::ranges::transform(audit.violations, std::back_inserter(paths), &core::AuditItem::path);
    const std::string tree = shadow.revert_paths(audit.tree, record.start_tree, paths);
    refs[ref + "-kept"] = record.kept_commit = shadow.commit(tree, {record.start_commit}, commit_message(attempt));
  }
  git::set_refs(attempt.site.refs(), refs);
}

Snapshot take_snapshot(Worktree& worktree, const std::string& start_tree) {
  try {
    return worktree.snapshot(start_tree);
  } catch (const std::exception&) {
    const Error error = to_error(std::current_exception());
    throw Error(error.kind(), error.code(),
                fmt::format("no snapshot could be made, so its files stay in {}: {}", worktree.folder().string(),
                            error.what()));
  }
}

} // namespace

void prepare_worktree(OngoingAttempt& attempt) {
  if (attempt.site.run.in_checkout()) {
    const core::Run run = observe_checkout(attempt.engine, attempt.key.run_id);
    attempt.record.start_commit = run.tip;
    attempt.record.start_tree = run.tree;
  }
  Worktree& worktree = move_into(attempt, new_home(attempt));
  attempt.record.worktree = worktree.folder();
  attempt.judge_checks(worktree.prepare(attempt.record.start_commit, attempt.log(), attempt.stop), "setup_failed",
                       "setup");
  platform::release_memory(); // An inventory takes much, and this thread now waits for a long time.
  if (attempt.going()) {
    carry_earlier_work(attempt, worktree);
    worktree.hand_over(attempt.key);
    attempt.handed_over = true;
  }
}

void reopen_worktree(OngoingAttempt& attempt) {
  // The record names the worktree only once the agent has been given it. One that was half made is tidied away.
  if (attempt.record.worktree.empty()) {
    return;
  }
  const fs::path home = fs::path(attempt.record.worktree).parent_path();
  attempt.handed_over = true;
  if (!move_into(attempt, std::make_unique<WorktreeHome>(worktrees_root(attempt.site.run), home)).reopen(attempt.key)) {
    attempt.worktree.reset();
    attempt.fail("worktree_missing", "its worktree is gone: " + attempt.record.worktree);
  }
}

void audit_worktree(OngoingAttempt& attempt) {
  if (!attempt.handed_over || !attempt.worktree || attempt.record.audit) {
    return;
  }
  const auto approvals = attempt.engine.store().read([&](store::Reader& reader) {
    attempt.card = reader.task(attempt.key.run_id, attempt.key.task_id).card; // Its scope may have been widened.
    return reader.approvals(attempt.key.run_id);
  });
  const core::ResultReport report = attempt.record.result.value_or(core::ResultReport());
  const Snapshot snapshot = take_snapshot(*attempt.worktree, attempt.record.start_tree);
  const core::Scope scope = scope_for(attempt, snapshot.tree, core::paths_of(snapshot.seen.changes));
  core::Audit audit = core::audit_attempt(attempt.card, scope, snapshot.seen, report.files_changed);
  core::audit_report(attempt.card, report, approvals, audit);
  audit.tree = snapshot.tree;
  if (attempt.recorded != nullptr) {
    add_unseen_violations(attempt, audit);
  }
  audit.warnings.insert(audit.warnings.end(), attempt.warnings.begin(), attempt.warnings.end());
  keep_files(attempt, audit);
  attempt.record.audit = audit;
  if (!audit.ok()) {
    attempt.outcome.violated = true;
    const Strings violations = core::describe(audit.violations);
    attempt.fail("scope_violation", "scope violation: " + join_some(violations, 3),
                 "Changes to these paths were undone:\n- " + head(join(violations, "\n- "), 8000));
  } else if (attempt.going() && attempt.is_worker() && audit.changes.empty() && !attempt.may_change_nothing) {
    attempt.fail("no_change", "it changed no file and reported no result",
                 "If nothing needs changing, say so with record_result.");
  }
}

} // namespace agentd::engine
