#include "agentd/delivery/land.hpp"

#include "agentd/core/change_review.hpp"
#include "agentd/core/json.hpp"
#include "agentd/delivery/inherited.hpp"
#include "agentd/delivery/landing_journal.hpp"
#include "agentd/delivery/user_checkout.hpp"
#include "agentd/engine/checkout_snapshot.hpp"
#include "agentd/engine/checks.hpp"
#include "agentd/engine/run_jobs.hpp"
#include "agentd/engine/worktree_home.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>
#include <set>

namespace agentd::delivery {
namespace {

void require_deliverable(const core::Run& run, const LandOptions& options) {
  core::refuse_change_review(run, "landed");
  if (run.is_thread()) {
    throw conflict("nothing_to_land",
                   fmt::format("{} is a thread, which changes nothing; its run is {}", run.id, run.parent));
  }
  if (run.in_checkout()) {
    throw conflict(
        "nothing_to_land",
        fmt::format("{} works in your checkout, so there is nothing to land: its changes are there already", run.id));
  }
  if (run.workspace == core::Workspace::folder) {
    throw conflict("nothing_to_land",
                   fmt::format("{0} works in a folder of its own, so there is nothing to land; get its files with "
                               "`agentd artefacts {0} --save FOLDER`",
                               run.id));
  }
  if (run.status != core::RunStatus::completed) {
    throw conflict("gates_not_passed",
                   fmt::format("{} cannot land: it is {} and final_delivery is {} ({})", run.id, name_of(run.status),
                               name_of(run.gates[core::GateId::final_delivery].status),
                               run.reason.empty() ? run.gates[core::GateId::final_delivery].reason : run.reason));
  }
  if (run.gates[core::GateId::verify].basis == core::Basis::none && !options.unverified && !run.landing) {
    throw conflict("not_verified", fmt::format("{} is not verified: it has no verify command and no Verifier. Pass "
                                               "--unverified to land it anyway",
                                               run.id));
  }
  if (options.squash && options.no_commit) {
    throw bad_input("invalid_argument", "--no-commit cannot be used with --squash or -m");
  }
  if (run.from_working_tree && (options.squash || (!options.onto.empty() && options.onto != run.target))) {
    throw bad_input("invalid_argument",
                    fmt::format("{} started from uncommitted work, so its change can only be left "
                                "uncommitted in the checkout; land it without --squash, -m or --onto",
                                run.id));
  }
}

class Lander {
public:
  Lander(const engine::RunSite& site, const LandOptions& options, Strings inherited, std::stop_token stop)
      : m_site(site), m_run(site.run), m_shadow(site.shadow), m_options(options), m_inherited(std::move(inherited)),
        m_stop(std::move(stop)), m_reader(git::Git::quiet(site.repository.checkout, site.environment)),
        m_scratch(site.run.place.worktrees), m_journal(site) {}

  LandResult land() {
    m_journal.take_back(m_stop);
    if (m_run.landing && still_stands(*m_run.landing)) {
      return {*m_run.landing};
    }
    if (m_run.from_working_tree) {
      land_on_files();
    } else {
      land_on_branch();
    }
    return m_result;
  }

private:
  Target find_target() const {
    const std::string branch = m_options.onto.empty() ? m_run.target : m_options.onto;
    if (branch.empty()) {
      throw bad_input("no_target", fmt::format("{} did not start from a branch; name one with --onto", m_run.id));
    }
    const auto commit = m_reader.value_if_any({"show-ref", "--verify", "--hash", "refs/heads/" + branch});
    if (!commit) {
      throw bad_input("no_target",
                      fmt::format("there is no branch \"{}\"; create it, or name another with --onto", branch));
    }
    if (git::is_being_rewritten(m_site.repository, branch)) {
      throw conflict("checkout_busy",
                     fmt::format("nothing was changed: finish or abort the rebase or bisection of {} first", branch));
    }
    return {branch, *commit, git::checkout_of_branch(m_reader, branch)};
  }

  /// `tree` with the run's change, which is verified again unless it is the tree that the run verified.
  std::vector<core::Change> combine(const std::string& tree, const std::string& commit, std::string_view what) {
    const git::Merge merged =
        tree == m_run.base_tree ? git::Merge{m_run.tree} : apply_change(m_shadow, m_run, m_inherited, tree, commit);
    if (!merged.conflicts.empty()) {
      throw conflict("land_conflict", fmt::format("nothing was changed: {} conflicts with {} in {}", m_run.id, what,
                                                  join_some(merged.conflicts, 20)));
    }
    m_tree = merged.tree;
    auto changes = m_shadow.diff(tree, m_tree);
    m_result.files = core::paths_of(changes);
    return changes;
  }

  void verify_if_new(const std::string& commit) {
    if (m_tree == m_run.tree || m_run.gates[core::GateId::verify].waived ||
        (m_run.settings.verify.empty() && m_options.unverified)) {
      return;
    }
    if (m_run.settings.verify.empty()) {
      throw conflict("not_verified", fmt::format("nothing was changed: the target has moved, and {} has no verify "
                                                 "command to check the merge with. Pass --unverified to land it anyway",
                                                 m_run.id));
    }
    const fs::path records = m_site.folder() / "landing";
    platform::remove_tree(records);
    const auto checks = engine::verify_commit(m_site, commit, records, m_stop);
    if (!engine::all_passed(checks)) {
      const core::Check* failure = core::first_failure(checks);
      throw conflict("land_check_failed",
                     failure == nullptr
                         ? "nothing was changed: the checks were stopped"
                         : fmt::format("nothing was changed: the target has moved, and merged with it {}\n{}",
                                       failure->describe(), trim(failure->output)));
    }
    m_result.verified_again = true;
  }

  /// Runs the step that writes to the user's checkout or branch. If that fails, it is taken back.
  void write(const fs::path& checkout, const std::string& from_tree, const std::function<void()>& step) const {
    const bool stages = !m_run.from_working_tree && !m_options.no_commit;
    m_journal.begin({checkout, from_tree, m_tree, stages, m_scratch.path()});
    try {
      step();
    } catch (const Error& error) {
      if (const std::string remains = take_back_from(checkout); !remains.empty()) {
        throw Error(error.kind(), error.code(), fmt::format("{}\n{}", error.what(), remains));
      }
      throw;
    }
    m_journal.end();
  }

  /// What the user must know if some of the landing remains.
  std::string take_back_from(const fs::path& checkout) const {
    try {
      return m_journal.take_back(m_stop)
                 ? ""
                 : fmt::format("The run's files stay in {}, because some were edited meanwhile, perhaps by a hook. "
                               "Commit them yourself, or undo those edits and land again",
                               checkout.string());
    } catch (const std::exception&) {
      return fmt::format("Some of the run's files may be in {} already; landing again puts that right",
                         checkout.string());
    }
  }

  void land_on_files() {
    const fs::path& checkout = m_site.repository.checkout;
    const git::Tracker tracker(m_shadow, checkout, m_scratch.path() / "tracker");
    const auto snapshot = [&] { return engine::snapshot_checkout(tracker, m_run.settings.exemptions).tree; };
    engine::follow_user_index(tracker, m_reader);
    const std::string present = snapshot();
    const auto changes = combine(present, "", "your files as they are now");
    if (changes.empty()) {
      return;
    }
    require_no_clash(checkout, changes, {});
    verify_if_new(m_shadow.commit(m_tree, {m_run.tip}, "The checkout with " + m_run.id));
    require_no_clash(checkout, changes, core::paths_of(m_shadow.diff(present, snapshot()))); // Checks take a while.
    write(checkout, present, [&] { tracker.write_paths(m_tree, m_result.files); });
  }

  void require_room(const Target& target, const std::vector<core::Change>& changes) const {
    if (!target.checkout) {
      return;
    }
    const git::Git git = m_reader.in_folder(*target.checkout);
    if (const std::string operation = git::operation_under_way(git); !operation.empty()) {
      throw conflict("checkout_busy", fmt::format("nothing was changed: finish or abort the {} in {} first", operation,
                                                  target.checkout->string()));
    }
    Strings uncommitted = git::uncommitted_paths(git);
    append_new(uncommitted, git::overlooked_paths(git, *target.checkout));
    require_no_clash(*target.checkout, changes, uncommitted);
  }

  /// Whether the user has left an earlier landing in place.
  bool still_stands(const core::Landing& landing) const {
    if (!m_options.onto.empty() && m_options.onto != landing.target) {
      return false;
    }
    if (!landing.commit.empty()) {
      return m_shadow.is_ancestor(landing.commit,
                                  git::resolve_commit(m_reader, "refs/heads/" + landing.target).value_or(""));
    }
    const std::string present =
        files_in(git::checkout_of_branch(m_reader, landing.target).value_or(m_site.repository.checkout));
    // A conflict here means that the user has gone on to edit what was landed.
    const git::Merge again = apply_change(m_shadow, m_run, m_inherited, present, "");
    return again.tree == present || !again.conflicts.empty();
  }

  /// As a tree.
  std::string files_in(const fs::path& checkout) const {
    const platform::TemporaryFolder control(m_scratch.path());
    const git::Tracker tracker(m_shadow, checkout, control.path());
    engine::follow_user_index(tracker, m_reader.in_folder(checkout));
    return engine::snapshot_checkout(tracker, m_run.settings.exemptions).tree;
  }

  /// As after a landing without a commit that could not be recorded.
  bool holds_result(const fs::path& checkout) const {
    const Strings differing = core::paths_of(m_shadow.diff(files_in(checkout), m_tree));
    const std::set<std::string> landed(m_result.files.begin(), m_result.files.end());
    return std::ranges::none_of(differing, [&](const std::string& path) { return landed.contains(path); });
  }

  void land_on_branch() {
    const Target target = find_target();
    if (m_options.no_commit && !target.checkout) {
      throw bad_input("no_target", fmt::format("--no-commit needs {} to be checked out", target.branch));
    }
    m_result.landing = {target.branch, m_options.no_commit ? "" : target.commit};
    if (m_shadow.is_ancestor(m_run.tip, target.commit)) {
      return;
    }
    const std::string target_tree = m_shadow.tree_of(target.commit);
    const auto changes = combine(target_tree, target.commit, target.branch);
    if (changes.empty() || (m_options.no_commit && holds_result(*target.checkout))) {
      m_result.files.clear();
      return;
    }
    require_room(target, changes);
    const std::string merged = merge_commit(target);
    verify_if_new(merged);
    if (m_result.verified_again) {
      require_room(target, changes);
    }
    write(target.checkout.value_or(""), target_tree, [&] { write_to(target, target_tree, merged); });
  }

  void write_to(const Target& target, const std::string& target_tree, const std::string& merged) {
    const git::Git user = git::Git::as_user(m_site.repository.checkout, m_site.environment);
    if (m_options.no_commit && target.checkout) {
      const git::Tracker tracker(m_shadow, *target.checkout, m_scratch.path() / "tracker");
      tracker.load(target_tree);
      tracker.write_paths(m_tree, m_result.files);
    } else if (m_options.squash) {
      const std::string message = m_options.message.empty() ? m_run.title : m_options.message;
      m_result.landing.commit = commit_as_user(user, target, m_tree, message, m_scratch.path());
    } else {
      fast_forward(user, target, merged);
      m_result.landing.commit = merged;
    }
  }

  std::string merge_commit(const Target& target) const {
    if (target.commit == m_run.base) {
      return m_run.tip;
    }
    // A target that lacks the base gets the run's change alone, not the history that the run started from.
    const bool has_base = m_shadow.is_ancestor(m_run.base, target.commit);
    return m_shadow.commit(m_tree, has_base ? Strings{target.commit, m_run.tip} : Strings{target.commit},
                           fmt::format("Merge {}: {}", m_run.branch(), first_line(m_run.title)));
  }

  const engine::RunSite& m_site;
  const core::Run& m_run;
  const git::Shadow& m_shadow;
  const LandOptions& m_options;
  const Strings m_inherited;
  const std::stop_token m_stop;
  const git::Git m_reader;
  const platform::TemporaryFolder m_scratch;
  const LandingJournal m_journal;
  std::string m_tree;
  LandResult m_result;
};

std::string summarize(const core::Run& run, const LandResult& result) {
  const core::Landing& landing = result.landing;
  const std::string place = landing.commit.empty()
                                ? "in your checkout, uncommitted"
                                : fmt::format("on {} at {}", landing.target, landing.commit.substr(0, 10));
  if (result.files.empty()) {
    return run.tree == run.base_tree ? fmt::format("{} changed nothing, so there is nothing to land.", run.id)
                                     : fmt::format("{} is already landed {}; nothing to do.", run.id, place);
  }
  return fmt::format("Landed {} {}: {} changed{}.", run.id, place, count_of(result.files.size(), "file"),
                     result.verified_again ? ", verified again with the newer work" : "");
}

void record_landing(engine::Engine& engine, const core::Run& run, const LandResult& result) {
  try {
    engine.change_run(run.id, [&](engine::RunEdit& edit) {
      edit.run.landing =
          edit.run.tip == run.tip ? std::optional(result.landing) : std::nullopt; // Unless retried meanwhile.
      edit.emit("run.landed", "", result.landing);
    });
  } catch (const Error& error) {
    throw Error(
        error.kind(), error.code(),
        fmt::format("{} has landed, but that could not be recorded, so land it again later: {}", run.id, error.what()));
  }
}

} // namespace

LandResult land(engine::Engine& engine, const std::string& run_id, const LandOptions& given,
                const platform::Environment& environment, const std::stop_token& stop) {
  LandOptions options = given;
  options.squash = options.squash || !options.message.empty();
  const std::lock_guard one_at_a_time(engine.locks().landing);
  const core::Run run = engine.read_run(run_id);
  require_deliverable(run, options);

  const engine::RunSite site(engine.repository(), run,
                             LandingJournal::marked(environment, engine::run_folder(engine.repository(), run_id)));
  if (!fs::exists(site.shadow.folder())) {
    throw conflict("run_folder_missing",
                   fmt::format("{} is gone, and the run cannot land without the git settings that it held. Restore a "
                               "backup, or take the result unchecked with `git merge {}`",
                               site.shadow.folder().string(), run.branch()));
  }
  const Strings inherited = engine.store().read([&](store::Reader& reader) { return inherited_results(reader, run); });
  LandResult result = Lander(site, options, inherited, stop).land();
  if (result.verified_again) {
    engine::tidy_worktrees(engine, run);
  }
  if (result.landing.landed_at.empty()) {
    result.landing.landed_at = platform::timestamp();
    record_landing(engine, run, result);
  }
  // An earlier landing that could not be taken back has left its note, which is still there if this one wrote nothing.
  LandingJournal(site).end();
  if (engine::branch_was_left_behind(run)) {
    engine::update_branch(engine, run_id);
  }
  result.summary = summarize(run, result);
  return result;
}

} // namespace agentd::delivery
