#include "agentd/engine/run_lifecycle.hpp"

#include "agentd/config/run_file.hpp"
#include "agentd/core/change_review.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/engine/memory.hpp"
#include "agentd/engine/run_jobs.hpp"
#include "agentd/engine/run_queue.hpp"
#include "agentd/engine/threads.hpp"
#include "agentd/engine/trail.hpp"
#include "agentd/engine/worktree_home.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {
namespace {

constexpr const char* k_last_run_setting = "last_run";

/// Refs outlive a deleted store, and a new run must inherit nothing: so no number that has refs is used again.
std::string next_run_id(Engine& engine, const git::Git& git, const fs::path& worktrees) {
  std::int64_t last =
      store::run_number(engine.store().read([](store::Reader& reader) { return reader.setting(k_last_run_setting); }));
  for (const std::string& ref : git::list_refs(git, {"refs/heads/agentd", "refs/agentd/*/base"})) {
    if (ref == "refs/heads/agentd") {
      throw conflict("branch_in_the_way", "git cannot have both a branch \"agentd\" and branches \"agentd/<run>\"; "
                                          "rename yours with `git branch -m agentd NEW`");
    }
    for (const std::string& part : split(ref, '/')) {
      last = std::max(last, store::run_number(part));
    }
  }
  // So does a conversation's folder.
  while (fs::exists(worktrees / fmt::format("r{}", last + 1) / "chat")) {
    ++last;
  }
  return fmt::format("r{}", last + 1);
}

void give_id(core::Run& run, Engine& engine, const git::Git& git) {
  run.id = run.id.empty() ? next_run_id(engine, git, run.place.worktrees) : run.id;
  run.created_at = run.active_at = platform::timestamp();
  run.place.worktrees = fs::path(run.place.worktrees) / run.id;
  platform::remove_tree(run_folder(engine.repository(), run.id));
}

void store_new_run(store::Transaction& transaction, const core::Run& run) {
  if (store::run_number(run.id) > store::run_number(transaction.setting(k_last_run_setting))) {
    transaction.save_setting(k_last_run_setting, run.id);
  }
  if (run.schedule.empty()) {
    transaction.save_setting(k_search_path_setting, run.place.search_path);
  }
  transaction.save_run(run);
  transaction.emit("run.created", run.id, "",
                   {{"title", run.title}, {"kind", run.kind}, {"base", run.base}, {"branch", core::own_branch(run)}});
}

/// A partial clone fetches files as they are needed, which agentd's own git directories cannot do.
void fetch_missing_files(const core::Run& run, const git::Shadow& shadow, const git::Git& user) {
  if (!(run.base + run.tip).empty() && !run.in_checkout() &&
      user.value_if_any({"config", "--get-regexp", R"(^(remote\..*\.promisor|extensions\.partialclone)$)"})) {
    for (const std::string& commit : {run.base, run.tip}) {
      if (!commit.empty()) {
        user.run({"diff", "--shortstat", "--no-ext-diff", "--no-textconv", shadow.empty_tree(), commit});
      }
    }
  }
}

void snapshot_as_base(core::Run& run, const git::Shadow& shadow, const git::Git& user) {
  const platform::TemporaryFolder control(shadow.folder());
  const fs::path folder = shadow.folder().parent_path();
  const git::Tracker tracker(shadow, run.place.checkout,
                             run.in_checkout() ? SharedCheckout::tracker_folder(folder) : control.path());
  follow_user_index(tracker, user);
  const CheckoutSnapshot snapshot = snapshot_checkout(tracker, run.settings.exemptions);
  if (run.base.empty() || snapshot.tree != shadow.tree_of(run.base)) {
    run.base = shadow.commit(snapshot.tree, run.base.empty() ? Strings() : Strings{run.base},
                             fmt::format("Uncommitted work when {} started", run.id));
  }
  if (run.in_checkout()) {
    tracker.set_head(run.base);
    run.untracked_mark = SharedCheckout::save_baseline(folder, run.place.checkout, snapshot);
    return;
  }
  Strings unseen = snapshot.secrets;
  append_new(unseen, snapshot.nested_repositories);
  const core::PathSet copied(run.settings.copy);
  std::erase_if(unseen, [&](const std::string& path) { return path == "agentd.yaml" || copied.contains(path); });
  if (!unseen.empty()) {
    run.warnings.push_back(
        fmt::format("agents see your uncommitted work, but not the secret files or nested repositories "
                    "{}; list any that they need under `copy`",
                    join_some(unseen, 3)));
  }
}

/// A review's uncommitted work is a part of the change, not of the base.
void snapshot_as_tip(core::Run& run, const git::Shadow& shadow, const git::Git& user) {
  std::swap(run.base, run.tip);
  snapshot_as_base(run, shadow, user);
  std::swap(run.base, run.tip);
  run.from_working_tree = false;
  if (shadow.tree_of(run.tip) == (run.base.empty() ? shadow.empty_tree() : shadow.tree_of(run.base))) {
    platform::remove_tree(shadow.folder().parent_path());
    throw bad_input("nothing_to_review", "the uncommitted work changes no file that agents may see, so there is "
                                         "nothing to review");
  }
}

/// A bundle has trees but no commits, so a replay makes its own where this repository lacks the original's.
void commit_recorded_trees(core::Run& run, const git::Shadow& shadow) {
  const auto find_or_make = [&](const std::string& commit, const std::string& tree, const Strings& parents) {
    const bool is_here =
        shadow.git().value_if_any({"rev-parse", "--verify", "--quiet", commit + "^{commit}^{tree}"}) == tree;
    return is_here ? commit : shadow.commit(tree, parents, "The recorded files of " + run.replay->of);
  };
  const bool starts_at_base = run.tip == run.base;
  run.base = find_or_make(run.base, run.base_tree, {});
  run.tip = starts_at_base ? run.base : find_or_make(run.tip, run.tree, {run.base});
}

void keep_attachments(core::Run& run, const git::Repository& repository, const std::vector<fs::path>& files) {
  const fs::path folder = attachments_folder(repository, run.id);
  for (const fs::path& file : files) {
    fs::create_directories(folder);
    fs::create_hard_link(file, folder / file.filename());
    run.attachments.push_back(file.filename());
  }
}

/// What a queued run looks up again when its turn comes. An iteration stays with the files that it was asked about.
std::string base_to_follow(const RunPlan& plan) {
  const core::Run& run = plan.run;
  if (!run.parent.empty() || run.workspace == core::Workspace::folder) {
    return "";
  }
  if (run.from_working_tree) {
    return config::k_working_tree;
  }
  // By then, HEAD may be on another branch.
  return !plan.named_base.starts_with("HEAD")               ? plan.named_base
         : plan.named_base == "HEAD" && !run.target.empty() ? "refs/heads/" + run.target
                                                            : "";
}

void remove_refs(const git::Git& git, const Strings& refs) {
  std::map<std::string, std::string> deletions;
  for (const std::string& ref : refs) {
    deletions[ref] = "";
  }
  git::set_refs(git, deletions);
}

Strings refs_of(const git::Git& git, const std::string& run_id) {
  return git::list_refs(git, {ref_prefix(run_id), "refs/heads/agentd/" + run_id});
}

void require_not_running(const core::Run& run) {
  if (run.status == core::RunStatus::running || run.counts.at("running") > 0) {
    throw conflict("run_running",
                   fmt::format("{} is {}; cancel it first", run.id, run.queued_behind.empty() ? "running" : "queued"));
  }
}

Strings delete_one(Engine& engine, const std::string& run_id, bool force) {
  const std::lock_guard not_landing(engine.locks().landing);
  const RunSite site(engine, engine.read_run(run_id));
  const git::Git git = site.refs();
  Strings refs = refs_of(git, run_id);
  const bool has_work = std::ranges::any_of(refs, [](const std::string& ref) {
    return ref.find("/attempts/") != std::string::npos || ref.find("/displaced/") != std::string::npos;
  });
  const bool delivered = site.run.landing || (site.run.in_checkout() && site.run.status == core::RunStatus::completed);
  const bool keep = has_work && !delivered && !force && !site.run.is_thread();
  if (const auto checkout = git::checkout_of_branch(git, site.run.branch()); checkout && !keep) {
    throw conflict("branch_checked_out", fmt::format("{} is checked out in {}; switch to another branch first",
                                                     site.run.branch(), checkout->string()));
  }

  require_not_running(site.run);
  if (!keep) {
    remove_refs(git, std::exchange(refs, {})); // First, so that a lock in git's way leaves a run to delete again.
  }
  engine.store().write([&](store::Transaction& transaction) {
    require_not_running(transaction.run(run_id));
    leave_queue(engine, transaction, site.run);
    engine.delete_run(transaction, run_id);
  });
  platform::remove_tree(site.folder());
  drop_worktrees(engine, site.run, force);
  return refs;
}

} // namespace

void open_run(Engine& engine, RunPlan plan, const platform::Environment& environment,
              const std::function<void(const StoreRun&)>& commit) {
  require_no_obstacle(plan);
  core::Run& run = plan.run;
  git::Repository repository = engine.repository();
  repository.checkout = run.place.checkout;
  const git::Git user = git::Git::quiet(repository.checkout, environment);

  const std::lock_guard numbering(engine.locks().opening);
  engine.store().read([&](store::Reader& reader) { refuse_overlap(reader, run); });
  const std::string followed = base_to_follow(plan);
  give_id(run, engine, user);
  const auto shadow = git::Shadow::create(run_folder(repository, run.id) / "git", repository, environment);
  if (run.replay && !run.base.empty()) {
    commit_recorded_trees(run, shadow);
  }
  fetch_missing_files(run, shadow, user);
  if (run.from_working_tree && core::is_change_review(run)) {
    snapshot_as_tip(run, shadow, user);
  } else if (run.from_working_tree && run.tip.empty()) { // An iteration comes with its tip.
    snapshot_as_base(run, shadow, user);
  }
  if (run.request || run.base.empty()) {
    const std::string empty_tree = shadow.empty_tree();
    const std::string empty = shadow.commit(empty_tree, {}, "An empty folder");
    run.base = run.base.empty() ? empty : run.base;
    if (run.request) {
      run.request->empty_tree = empty_tree;
      run.request->empty_commit = empty;
    }
  }
  keep_attachments(run, repository, plan.attachments);
  run.hooks_mark = run.in_checkout() ? hooks_mark(repository) : "";
  run.tip = run.tip.empty() ? run.base : run.tip;
  run.base_tree = shadow.tree_of(run.base);
  run.tree = run.tip == run.base ? run.base_tree : shadow.tree_of(run.tip);
  std::map<std::string, std::string> refs = {{ref_prefix(run.id) + "/base", run.base}};
  if (run.tip != run.base) {
    refs[ref_prefix(run.id) + "/tip"] = run.tip;
  }
  if (run.request) {
    refs[ref_prefix(run.id) + "/empty"] = run.request->empty_commit;
  } else if (!core::own_branch(run).empty() && !branch_awaits_change(run)) {
    refs["refs/heads/" + run.branch()] = run.base;
  }
  git::set_refs(user, refs);

  engine.environments().assign(run.id, environment);
  const StoreRun store_run = [&](store::Transaction& transaction) {
    if (transaction.find_run(run.id)) {
      engine.delete_run(transaction, run.id);
    }
    refuse_overlap(transaction, run); // A retry may have taken the key since.
    join_queue(transaction, run, followed);
    const Strings memory = !run.eval.empty() ? Strings() : recent_notes(transaction, run.place.checkout);
    for (core::Card& card : plan.cards) {
      card.memory = run.replay ? card.memory : memory;
    }
    save_opening(run_folder(repository, run.id), run, plan.cards);
    store_new_run(transaction, run);
    return engine.change_run(transaction, run.id, [&](RunEdit& edit) { edit.add_cards(plan.cards); });
  };
  try {
    commit(store_run);
  } catch (const Error&) {
    if (!engine.store().read([&](store::Reader& reader) { return reader.find_run(run.id); })) {
      engine.environments().forget(run.id);
      remove_refs(user, refs_of(user, run.id));
      platform::remove_tree(run_folder(repository, run.id));
    }
    throw;
  }
}

core::Run with_present_base(Engine& engine, core::Run run, const std::string& base) {
  const RunSite site(engine, run);
  const git::Git user = git::Git::quiet(run.place.checkout, site.environment);
  const auto commit = git::resolve_commit(user, run.from_working_tree ? "HEAD" : base);
  if (!commit && !run.from_working_tree) {
    throw not_found("unknown_base", fmt::format("{} is gone", base));
  }
  run.base = commit.value_or("");
  fetch_missing_files(run, site.shadow, user);
  if (run.from_working_tree) {
    platform::remove_tree(SharedCheckout::tracker_folder(site.folder()));
    snapshot_as_base(run, site.shadow, user);
  }
  run.base_tree = site.shadow.tree_of(run.base);
  run.hooks_mark = run.in_checkout() ? hooks_mark(site.repository) : "";
  git::set_refs(user, {{ref_prefix(run.id) + "/base", run.base}});
  return run;
}

core::Run open_chat(Engine& engine, core::Run run, const platform::Environment& environment,
                    const std::function<void(store::Transaction&, const core::Run&)>& also) {
  const std::lock_guard numbering(engine.locks().opening);
  give_id(run, engine, git::Git::quiet(engine.repository().root, environment));
  engine.environments().assign(run.id, environment);
  save_opening(run_folder(engine.repository(), run.id), run, {});
  engine.store().write([&](store::Transaction& transaction) {
    if (transaction.find_run(run.id)) {
      engine.delete_run(transaction, run.id);
    }
    store_new_run(transaction, run);
    also(transaction, run = engine.change_run(transaction, run.id, [](RunEdit&) {}));
  });
  return run;
}

void discard_work(Engine& engine, const core::Run& run) {
  const git::Git git = RunSite(engine, run).refs();
  remove_refs(git, refs_of(git, run.id));
  drop_worktrees(engine, run, true);
}

Strings delete_run(Engine& engine, const std::string& run_id, bool force) {
  const Strings threads = idle_threads_of(engine, run_id);
  Strings kept = delete_one(engine, run_id, force);
  for (const std::string& thread : threads) {
    delete_one(engine, thread, true);
  }
  return kept;
}

} // namespace agentd::engine
