#include "agentd/engine/checkout_run.hpp"

#include "agentd/core/checkout_audit.hpp"
#include "agentd/core/json.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/engine/observation.hpp"
#include "agentd/engine/run_jobs.hpp"
#include "agentd/git/clashes.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {
namespace {

using Marks = std::map<std::string, std::string>;

constexpr const char* k_repository_mark = "repository";

fs::path baseline_file(const fs::path& run_folder) {
  return run_folder / "baseline.cbor";
}

/// For what a tree leaves out.
Marks marks_in(const fs::path& checkout, const CheckoutSnapshot& snapshot) {
  Marks marks;
  for (const std::string& path : snapshot.secrets) {
    marks[path] = content_mark(checkout / path);
  }
  for (const std::string& folder : snapshot.nested_repositories) {
    marks[folder.substr(0, folder.size() - 1)] = k_repository_mark;
  }
  return marks;
}

Json read_baseline(const fs::path& run_folder) {
  return Json::from_cbor(platform::read_file(baseline_file(run_folder), INT32_MAX).value_or(""));
}

/// Cards come after the baseline, so for an ignored file that one of them blocks there is only a fingerprint to go by.
Marks present_marks(const RunSite& site, const CheckoutSnapshot& snapshot) {
  const fs::path checkout = site.run.place.checkout;
  Marks marks = marks_in(checkout, snapshot);
  if (!site.run.blocked_by_cards.empty()) {
    const core::PathSet blocked = core::PathSet::at_any_depth(site.run.blocked_by_cards);
    const Json before = read_baseline(site.folder())["fingerprints"];
    for (const std::string& path : snapshot.scan.ignored_files) {
      if (blocked.contains(path) && text_member(before, path) != platform::fingerprint(checkout / path)) {
        marks.emplace(path, content_mark(checkout / path));
      }
    }
  }
  return marks;
}

std::string digest_of(const Marks& marks) {
  return marks.empty() ? "" : sha256_hex(dump_json(marks));
}

std::string mark_of(const Marks& marks, const std::string& path) {
  const auto found = marks.find(path);
  return found == marks.end() ? "" : found->second;
}

Strings without(Strings paths, const Strings& others) {
  const std::set<std::string> unwanted(others.begin(), others.end());
  std::erase_if(paths, [&](const std::string& path) { return unwanted.contains(path); });
  return paths;
}

bool is_open_checkout_run(const core::Run& run) {
  return run.in_checkout() && !run.has_ended();
}

/// For each Worker, the paths that are still as it left them in a worktree. Any later edit needs a report of its own.
std::map<std::string, Strings> applied_paths(Engine& engine, const core::Run& run) {
  const RunSite site(engine, run);
  std::map<std::string, Strings> applied;
  engine.store().read([&](store::Reader& reader) {
    for (const store::TaskRecord& worker : reader.tasks(run.id, {.role = core::Role::worker})) {
      for (const core::Attempt& attempt :
           worker.task.attempts > 0 ? reader.attempts(run.id, worker.task.id) : std::vector<core::Attempt>()) {
        // One that a crash interrupted may have been applied too.
        if (attempt.audit && (!attempt.merged_commit.empty() || attempt.status == core::AttemptStatus::interrupted)) {
          const Strings since = core::paths_of(
              site.shadow.diff(attempt.merged_commit.empty() ? attempt.audit->tree : attempt.merged_commit, run.tree));
          append_new(applied[worker.task.id], without(core::paths_of(attempt.audit->changes), since));
        }
      }
    }
  });
  return applied;
}

std::vector<core::Account> accounts_of(store::Reader& reader, const std::string& run_id,
                                       std::map<std::string, Strings> applied) {
  std::vector<core::Account> accounts;
  for (store::TaskRecord& record : reader.tasks(run_id)) {
    const std::string id = record.task.id;
    core::Account account{std::move(record.card), std::nullopt, applied[id], applied[id]};
    append_new(account.touched, without(reader.paths_by(run_id, id), reader.paths_by(run_id, id, true)));
    for (core::Attempt& attempt :
         record.task.attempts > 0 ? reader.attempts(run_id, id) : std::vector<core::Attempt>()) {
      if (attempt.result) {
        // A report on work in a worktree was judged with that work.
        account.report = attempt.worktree.empty() ? std::move(attempt.result) : std::nullopt;
      }
    }
    accounts.push_back(std::move(account));
  }
  return accounts;
}

core::AuditVerdict verdict_of(const core::Audit& audit, const core::CheckoutEvidence& evidence) {
  Strings problems = core::describe(audit.violations);
  append_new(problems, core::describe(audit.conflicts));
  if (!problems.empty()) {
    return {audit.tree, true, false, core::Basis::observed, join_some(problems, 3)};
  }
  const bool on_someones_word = std::ranges::any_of(
      evidence.accounts, [](const core::Account& account) { return account.touched.size() > account.applied.size(); });
  if (audit.changes.empty()) {
    return {audit.tree, true, true, core::Basis::observed, "nothing was changed"};
  }
  return {audit.tree, true, true, on_someones_word ? core::Basis::reported : core::Basis::observed,
          fmt::format("{}, each accepted or in the scope of the Worker that {} it",
                      count_of(audit.changes.size(), "changed file"), on_someones_word ? "reported" : "changed")};
}

void audit_now(Engine& engine, const SharedCheckout& checkout) {
  const core::Run& run = checkout.run();
  core::CheckoutEvidence evidence{
      .seen = checkout.changes(), .accepted = checkout.accepted(), .exemptions = run.settings.exemptions};
  evidence.package_files = package_files(RunSite(engine, run).shadow, run.tree, core::paths_of(evidence.seen.changes));
  const auto applied = applied_paths(engine, run);
  const bool hooks_changed = run.hooks_mark != hooks_mark(engine.repository());
  // Reports are read in the transaction that stores the verdict, so that none can slip in between.
  engine.change_run(run.id, [&](RunEdit& edit) {
    core::require_open(edit.run);
    evidence.accounts = accounts_of(edit.transaction, run.id, applied);
    evidence.approvals = edit.transaction.approvals(run.id);
    core::Audit audit = core::audit_checkout(evidence);
    audit.tree = run.tree;
    if (hooks_changed) {
      audit.warnings.push_back({"The repository's git hooks changed during the run; inspect them"});
    }
    edit.run.audit = verdict_of(audit, evidence);
    edit.transaction.save_audit(run.id, audit);
    edit.emit("audit.ended", "", edit.run.audit);
  });
}

} // namespace

SharedCheckout::SharedCheckout(Engine& engine, const std::string& run_id)
    : m_site(engine, engine.read_run(run_id)),
      m_tracker(m_site.shadow, m_site.run.place.checkout, tracker_folder(m_site.folder())),
      m_snapshot(snapshot_checkout(m_tracker, m_site.run.settings.exemptions)),
      m_marks(present_marks(m_site, m_snapshot)), m_run(m_site.run) {
  const std::string mark = digest_of(m_marks);
  std::string commit = m_run.tip;
  if (m_snapshot.tree != m_run.tree) {
    commit = m_site.shadow.commit(m_snapshot.tree, {m_run.tip}, "The checkout during " + run_id);
    git::set_refs(m_site.refs(), {{ref_prefix(run_id) + "/tip", commit}});
    m_tracker.set_head(commit);
  } else if (mark == m_run.untracked_mark) {
    return;
  }
  m_run = engine.change_run(run_id, [&](RunEdit& edit) {
    if (!edit.run.has_ended()) {
      core::move_tip(edit.state, commit, m_snapshot.tree);
      edit.run.untracked_mark = mark;
      edit.emit("checkout.changed", "", {{"tree", m_snapshot.tree}});
    }
  });
}

std::string SharedCheckout::save_baseline(const fs::path& run_folder, const fs::path& checkout,
                                          const CheckoutSnapshot& snapshot) {
  const Marks marks = marks_in(checkout, snapshot);
  Marks fingerprints;
  for (const std::string& path : snapshot.scan.ignored_files) {
    fingerprints[path] = platform::fingerprint(checkout / path);
  }
  std::string bytes;
  Json::to_cbor({{"fingerprints", fingerprints}, {"marks", marks}, {"ignored", ignored_in(snapshot.scan)}}, bytes);
  platform::replace_file(baseline_file(run_folder), bytes, fs::perms::owner_read | fs::perms::owner_write);
  return digest_of(marks);
}

core::Observation SharedCheckout::changes() const {
  const Json baseline = read_baseline(m_site.folder());
  core::Observation seen =
      observe_changes(m_site.shadow, m_tracker, m_snapshot.scan, baseline["ignored"], m_run.base_tree, m_run.tree);
  const Marks before = baseline["marks"];
  Marks either = before;
  either.insert(m_marks.begin(), m_marks.end());
  for (const auto& [path, mark] : either) {
    const std::string now = mark_of(m_marks, path);
    if (now == k_repository_mark && now != mark_of(before, path)) {
      seen.nested_repositories.push_back(path);
    } else if (now != mark_of(before, path) && mark != k_repository_mark) {
      seen.ignored_changes.push_back(path);
    }
  }
  return seen;
}

Marks SharedCheckout::marks_of(const Strings& paths) const {
  Marks marks = m_marks;
  std::erase_if(marks, [&](const auto& entry) { return !contains(paths, entry.first); });
  return marks;
}

std::set<std::string> SharedCheckout::accepted() const {
  std::set<std::string> accepted;
  for (const core::Acceptance& acceptance : m_run.acceptances) {
    const Strings changed = core::paths_of(m_site.shadow.diff(acceptance.tree, m_run.tree));
    for (const std::string& path : without(acceptance.paths, changed)) {
      if (mark_of(acceptance.marks, path) == mark_of(m_marks, path)) {
        accepted.insert(path);
      }
    }
  }
  return accepted;
}

Strings SharedCheckout::write(const std::string& tree) const {
  const auto changes = m_site.shadow.diff(m_run.tree, tree);
  Strings clashes = git::find_clashes(m_tracker.folder(), changes, {});
  if (clashes.empty()) {
    m_tracker.write_paths(tree, core::paths_of(changes));
  }
  return clashes;
}

core::Run observe_checkout(Engine& engine, const std::string& run_id) {
  if (core::Run run = engine.read_run(run_id); !is_open_checkout_run(run)) {
    return run;
  }
  const std::lock_guard lock(engine.locks().tip);
  return SharedCheckout(engine, run_id).run();
}

void audit_checkout(Engine& engine, const std::string& run_id) {
  if (const core::Run run = engine.read_run(run_id); is_open_checkout_run(run) && !run.cancelling) {
    const std::lock_guard lock(engine.locks().tip);
    audit_now(engine, SharedCheckout(engine, run_id));
  }
}

Strings accept_changes(Engine& engine, const std::string& run_id, const Strings& patterns, const std::string& reason) {
  const core::Run run = engine.read_run(run_id);
  if (!run.in_checkout()) {
    throw conflict("nothing_to_accept",
                   fmt::format("{} works on its own branch, where no change outside a card's scope is ever "
                               "merged. To allow a path, add it to the card's allowed_paths",
                               run_id));
  }
  core::require_open(run);
  const core::PathSet wanted(patterns);
  const std::lock_guard lock(engine.locks().tip);
  const SharedCheckout checkout(engine, run_id);
  const core::Observation seen = checkout.changes();
  Strings paths = core::paths_of(seen.changes);
  append_new(paths, seen.ignored_changes);
  append_new(paths, seen.nested_repositories);
  std::erase_if(paths, [&](const std::string& path) { return !wanted.contains(path); });
  if (paths.empty()) {
    throw bad_input("nothing_to_accept",
                    fmt::format("nothing that has changed since {} opened matches {}; paths start at the "
                                "repository's root",
                                run_id, join_some(patterns)));
  }
  engine.change_run(run_id, [&](RunEdit& edit) {
    edit.run.acceptances.push_back(
        {paths, reason, checkout.run().tree, checkout.marks_of(paths), platform::timestamp()});
    edit.emit("paths.accepted", "", {{"paths", paths}, {"reason", reason}});
  });
  audit_now(engine, SharedCheckout(engine, run_id));
  return paths;
}

int request_checks(Engine& engine, const std::string& run_id) {
  observe_checkout(engine, run_id);
  int number = 0;
  engine.change_run(run_id, [&](RunEdit& edit) {
    core::Run& run = edit.run;
    core::require_open(run);
    if (run.settings.verify.empty()) {
      throw conflict(
          "no_checks",
          fmt::format("{} has no verify command, so its report will say \"not verified\". A run fixes its checks "
                      "when it opens: from agentd.yaml, the project's tests, or start_run's verify",
                      run_id));
    }
    run.checks_requested = run.verification.status != core::GateStatus::running || run.verification.tree != run.tree;
    number = run.verification.number + (run.checks_requested ? 1 : 0);
    core::reconsider(edit.state);
  });
  return number;
}

core::Run finish_run(Engine& engine, const std::string& run_id) {
  const core::Run run = observe_checkout(engine, run_id);
  return is_open_checkout_run(run) ? engine.change_run(run_id, [](RunEdit& edit) { edit.run.finishing = true; }) : run;
}

} // namespace agentd::engine
