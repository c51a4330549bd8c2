#include "agentd/engine/run_jobs.hpp"

#include "agentd/core/change_review.hpp"
#include "agentd/core/json.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/engine/outage.hpp"
#include "agentd/engine/research.hpp"
#include "agentd/engine/worktree.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {
namespace {

constexpr std::string_view k_branch_failure = "the run's branch could not be updated";

/// Attempts that end meanwhile share the next update, which takes two git calls and a commit.
constexpr Millis k_branch_rest{200};

/// So long that the run's end does not wait for that rest.
bool has_long_queue(const core::Run& run) {
  return run.counts.contains("pending") && run.counts.at("pending") > 4 * run.settings.max_parallel &&
         run.counts.at("running") > 0;
}

bool tells_of_branch_failure(const std::string& warning) {
  return warning.starts_with(k_branch_failure);
}

RunSite site_for_job(Engine& engine, const std::string& run_id) {
  core::Run run;
  outlast_store_failure(engine.jobs().closing(), [&] { run = engine.read_run(run_id); });
  return {engine, run};
}

/// Leaves a branch that the user has checked out or moved, and then says so.
std::string drop_branch(const RunSite& site, const std::string& present) {
  const core::Run& run = site.run;
  const git::Git git = site.refs();
  git::set_refs(git, {{ref_prefix(run.id) + "/tip", run.tip}});
  if (present.empty()) {
    return "";
  }
  const bool is_ours = site.shadow.is_ancestor(run.base, present) && site.shadow.is_ancestor(present, run.tip) &&
                       git::list_refs(git, {ref_prefix(run.id) + "/displaced"}).empty();
  if (!is_ours || git::checkout_of_branch(git, run.branch())) {
    return fmt::format("it changed nothing, but {} was kept, as it {}", run.branch(),
                       is_ours ? "is checked out" : "has been moved");
  }
  git.run({"update-ref", "--no-deref", "-d", "refs/heads/" + run.branch(), present});
  return "";
}

/// The branch's commit, if that is `tip` or behind it and nobody has the branch checked out. It is asked after every
/// attempt, so it takes one call.
std::optional<std::string> undisturbed_commit(const git::Git& git, const std::string& branch, const std::string& tip) {
  const Strings fields = split(
      git.with_setting("core.useReplaceRefs", "false")
          .with_variable("GIT_GRAFT_FILE", "/dev/null/none")
          .value_if_any({"for-each-ref", "--format=%(objectname) %(refname)%(worktreepath)", "--merged=" + tip, branch})
          .value_or(""),
      ' ');
  return fields.size() == 2 && fields[1] == branch ? std::optional(fields[0]) : std::nullopt;
}

/// Returns what the owner should know, if anything.
std::string move_branch(const RunSite& site) {
  const core::Run& run = site.run;
  const git::Git git = site.refs();
  if (core::own_branch(run).empty() || (branch_awaits_change(run) && run.tip == run.base)) {
    git::set_refs(git, {{ref_prefix(run.id) + "/tip", run.tip}});
    return "";
  }
  const std::string branch = "refs/heads/" + run.branch();
  const std::optional<std::string> undisturbed = undisturbed_commit(git, branch, run.tip);
  const std::string present = undisturbed ? *undisturbed : git::resolve_commit(git, branch).value_or("");
  if (run.branch_dropped && !run.changed_files()) {
    return drop_branch(site, present);
  }
  if (present == run.tip) {
    return "";
  }
  std::map<std::string, std::string> refs = {{ref_prefix(run.id) + "/tip", run.tip}};
  std::string warning;
  if (const auto checkout = undisturbed ? std::nullopt : git::checkout_of_branch(git, run.branch())) {
    warning = fmt::format("{} is checked out in {}, so it was left behind; the run's result is {}/tip", run.branch(),
                          checkout->string(), ref_prefix(run.id));
  } else {
    refs[branch] = run.tip;
    if (!undisturbed && !present.empty() && !site.shadow.is_ancestor(present, run.tip)) {
      const std::string aside = fmt::format("{}/displaced/{}", ref_prefix(run.id), present.substr(0, 12));
      refs[aside] = present;
      warning =
          fmt::format("something else moved {}; it was put back, and that unaudited commit is {}", run.branch(), aside);
    }
  }
  git::set_refs(git, refs);
  return warning;
}

/// New files do not count: checks leave reports and caches behind.
bool files_changed_meanwhile(Engine& engine, const RunSite& site) {
  try {
    return std::ranges::any_of(site.shadow.diff(site.run.verification.tree, observe_checkout(engine, site.run.id).tree),
                               [](const core::Change& change) { return change.kind != core::ChangeKind::added; });
  } catch (const std::exception&) {
    return true;
  }
}

} // namespace

void run_verification(Engine& engine, const std::string& run_id, const std::string& commit,
                      const std::stop_token& stop) {
  const RunSite site = site_for_job(engine, run_id);
  const fs::path records = verification_folder(site.repository, run_id, site.run.verification.number);
  auto checks = site.run.research ? std::vector{check_report(engine, site, commit, records)}
                                  : verify_commit(site, commit, records, stop);
  tidy_worktrees(engine, site.run);
  if (site.run.in_checkout() && files_changed_meanwhile(engine, site)) {
    checks = checks_not_run(site.run.settings.verify, "files changed while it ran, so its outcome says nothing");
  }
  for (core::Check& check : checks) {
    const std::string refusal = check.status == core::CheckStatus::failed ? site.explain_refusal(check.output) : "";
    check.reason += refusal.empty() ? "" : "; " + refusal;
  }
  engine.record_outcome(run_id, [&](RunEdit& edit) {
    core::Verification& verification = edit.run.verification;
    verification.checks = checks;
    verification.status = all_passed(checks)                       ? core::GateStatus::passed
                          : core::first_failure(checks) != nullptr ? core::GateStatus::failed
                                                                   : core::GateStatus::pending;
    if (stop.stop_requested() && !edit.run.cancelling) {
      edit.run.checks_requested = edit.run.in_checkout(); // For the next daemon.
    }
    edit.emit("checks.ended", "", verification);
  });
}

void try_on_base(Engine& engine, const std::string& run_id, const std::string& command, const std::stop_token& stop) {
  const RunSite site = site_for_job(engine, run_id);
  const auto checks = check_commit(site, site.run.base, {command}, site.folder() / "checks-base", stop);
  tidy_worktrees(engine, site.run);
  core::Check check = checks.back();
  if (checks.size() > 1) {
    // Its `setup` failed. That says something only if the question is about that very command.
    const core::Check& setup = checks.front();
    check = setup.command == command ? setup
                                     : core::Check{.command = command,
                                                   .reason = "could not be tried: setup " + setup.describe(),
                                                   .output = setup.output};
  }
  if (check.reason.starts_with("could not be run")) {
    check.status = core::CheckStatus::not_run;
  }
  // The shell's two codes for a program that it cannot start: no bug was shown.
  if (command == site.run.settings.reproduce &&
      (check.reason == "exited with 126" || check.reason == "exited with 127")) {
    check.status = core::CheckStatus::not_run;
    check.reason = fmt::format("{}: {}. Commit what it needs first, or pass --base working-tree", check.reason,
                               tail(trim(check.output), 200));
  }
  engine.record_outcome(run_id, [&](RunEdit& edit) {
    edit.run.trying_base = false;
    if (!stop.stop_requested()) {
      edit.run.base_checks.push_back(check);
      edit.emit("checks.tried_on_base", "", check);
    }
  });
}

bool branch_awaits_change(const core::Run& run) {
  return run.request || !run.settings.concurrency_key.empty();
}

void update_branch(Engine& engine, const std::string& run_id) {
  std::string warning;
  try {
    const RunSite site(engine, engine.read_run(run_id));
    warning = move_branch(site);
    if (has_long_queue(site.run)) {
      platform::pause_for(k_branch_rest, engine.jobs().closing());
    }
  } catch (const std::exception& error) {
    warning = fmt::format("{}; the next attempt or `land` tries again, and neither needs it: {}", k_branch_failure,
                          error.what());
  }
  engine.record_outcome(run_id, [&](RunEdit& edit) {
    edit.run.branch_updating = false;
    edit.run.branch_dropped = edit.run.branch_dropped && !edit.run.changed_files();
    std::erase_if(edit.run.warnings, tells_of_branch_failure);
    if (!warning.empty()) {
      append_new(edit.run.warnings, {warning});
    }
  });
}

bool branch_was_left_behind(const core::Run& run) {
  return std::ranges::any_of(run.warnings, tells_of_branch_failure);
}

std::string hooks_mark(const git::Repository& repository) {
  std::set<std::string> marks;
  std::error_code no_hooks;
  for (const auto& entry : fs::directory_iterator(repository.common_dir / "hooks", no_hooks)) {
    marks.insert(platform::fingerprint(entry.path()));
  }
  return sha256_hex(join({marks.begin(), marks.end()}));
}

} // namespace agentd::engine
