#include "agentd/replay/replay.hpp"

#include "agentd/config/project_config.hpp"
#include "agentd/core/json.hpp"
#include "agentd/engine/plan_approval.hpp"
#include "agentd/engine/run_lifecycle.hpp"
#include "agentd/engine/run_site.hpp"
#include "agentd/engine/worktree_home.hpp"
#include "agentd/replay/conductor.hpp"
#include "agentd/trace/bundle.hpp"

#include <algorithm>

namespace agentd::replay {
namespace {

using core::ReplayStatus;

/// Has the bundle of each unfinished replay, under the replay's id.
fs::path recordings_folder(const engine::Engine& engine) {
  return engine.repository().state_folder() / "replays";
}

void give_verdict(engine::RunEdit& edit, const std::optional<core::Divergence>& divergence) {
  core::Run& run = edit.run;
  core::Replay& replay = run.replay.value();
  replay.divergence = divergence;
  replay.status = divergence            ? ReplayStatus::diverged
                  : replay.from.empty() ? ReplayStatus::identical
                                        : ReplayStatus::live;
  if (divergence && !run.has_ended() && !run.cancelling) {
    core::fail_run(edit.state, "the replay diverged: " + divergence->reason);
  }
  edit.emit("replay.ended", "", replay);
}

/// A bundle must not choose which of the user's secret files its commands can read.
void keep_only_local_grants(core::RunSettings& settings, const fs::path& checkout) {
  const core::RunSettings own = config::load_project_config(checkout).settings;
  std::erase_if(settings.copy, [&](const std::string& path) { return !contains(own.copy, path); });
  std::erase_if(settings.exemptions, [&](const std::string& path) { return !contains(own.exemptions, path); });
}

/// The run as it opened, without its ties to the machine, to other runs and to schedules.
engine::RunPlan plan_of(const Script& script, core::Run bare) {
  const core::Run& opened = script.opening.run;
  const core::Run& ended = script.original.run;
  engine::RunPlan plan{.run = std::move(bare), .cards = script.opening.cards};
  core::Run& run = plan.run;
  run.title = opened.title;
  run.kind = opened.kind;
  run.workspace = opened.workspace;
  run.request = opened.request;
  run.studio = opened.studio;
  run.research = opened.research;
  run.eval = opened.eval;
  run.quote = opened.quote;
  run.settings = opened.settings;
  run.settings.concurrency_key.clear();
  run.settings.write_memory = false;
  // The yes did not cover a plan, as when a schedule gave it. The recorded decisions then take its place.
  if (run.request && std::ranges::any_of(script.original.approvals, [](const core::Approval& approval) {
        return approval.kind == core::ApprovalKind::plan && approval.decided_by != engine::k_by_advance_yes;
      })) {
    run.request->approves_plan = false;
  }
  if (run.research) {
    run.research->canned = false;
  }
  // One that was queued looked its base up again when its turn came.
  const core::Run& start = opened.tip == opened.base && opened.workspace == ended.workspace ? ended : opened;
  run.base = start.base;
  run.base_tree = start.base_tree;
  run.tip = opened.tip == opened.base ? run.base : opened.tip;
  run.tree = opened.tree;
  if (run.replay->from_bundle) {
    keep_only_local_grants(run.settings, run.place.checkout);
  } else {
    run.target = opened.target;
    run.from_working_tree = opened.from_working_tree;
    run.parent = run.is_thread() ? opened.parent : ""; // A live question is told of its result.
  }
  for (const std::string& name : opened.attachments) {
    plan.attachments.push_back(script.recording.folder / "attachments" / name);
  }
  return plan;
}

void require_means(const engine::RunPlan& plan, const Script& script, const platform::Environment& environment) {
  if (plan.run.is_thread() && plan.run.replay->from_bundle && !plan.run.replay->from.empty()) {
    throw bad_input("not_replayable", "a thread's bundle lacks the run that it asks about, so it cannot go on live");
  }
  const config::UserConfig user = config::load_user_config(plan.run.place.user_config);
  if (const std::string problem = plan.run.is_chat() ? "" : engine::sandbox_obstacle(user, environment);
      !problem.empty()) {
    throw bad_input("tool_missing", problem);
  }
  for (const trace::TaskState& task : script.original.tasks) {
    if (task.card.id == plan.run.replay->from) {
      engine::require_agent(task.card, plan.run.place.user_config, environment);
    }
  }
}

core::Run open(engine::Engine& engine, engine::RunPlan plan, const platform::Environment& environment,
               const Also& also) {
  if (plan.run.is_chat()) {
    return engine::open_chat(engine, std::move(plan.run), environment, also);
  }
  core::Run run;
  engine::open_run(engine, std::move(plan), environment, [&](const engine::StoreRun& store_run) {
    engine.store().write([&](store::Transaction& transaction) { also(transaction, run = store_run(transaction)); });
  });
  return run;
}

/// Nothing of a recording that cannot be trusted is used, not even its cards.
core::Run open_diverged(engine::Engine& engine, core::Run bare, const core::Divergence& flaw,
                        const platform::Environment& environment, const Also& also) {
  bare.title = "Replay of " + bare.replay->of;
  bare.workspace = core::Workspace::folder;
  const core::Run opened =
      open(engine, {.run = std::move(bare)}, environment, [&](store::Transaction& transaction, const core::Run& run) {
        also(transaction,
             engine.change_run(transaction, run.id, [&](engine::RunEdit& edit) { give_verdict(edit, flaw); }));
      });
  return engine.read_run(opened.id);
}

void play_to_verdict(engine::Engine& engine, const core::Run& run, const Script& script, engine::Playback& playback,
                     const std::stop_token& stop) {
  std::optional<core::Divergence> divergence;
  try {
    const std::stop_callback with_daemon(stop, [&] { playback.request_stop(); });
    divergence = conduct(engine, run, script, playback);
    if (divergence && script.is_masked && divergence->subject != "cancelled") {
      divergence->reason += " (secrets were hidden in the bundle, which may be the cause)";
    }
  } catch (const std::exception& error) {
    divergence = {.subject = "error", .reason = error.what()};
  }
  playback.request_stop();
  if (engine.is_shutting_down()) {
    return;
  }
  const std::shared_ptr<void> tidy(nullptr, [&](void* /*unused*/) {
    engine::set_playback(run.id, nullptr);
    platform::remove_tree(recordings_folder(engine) / run.id);
  });
  engine.record_outcome(run.id, [&](engine::RunEdit& edit) {
    engine::set_playback(run.id, nullptr); // Before a live task can start.
    give_verdict(edit, divergence);
  });
}

/// `bundle` is agentd's own copy. Unless the run is being started afresh, it is moved to where the run will find it.
core::Run play(engine::Engine& engine, core::Run bare, const trace::Bundle& bundle,
               const platform::Environment& environment, const Also& also) {
  const auto script = std::make_shared<Script>(read_script(bundle.folder, bare.replay->from));
  script->is_masked = !member(bundle.manifest, "masked").empty();
  if (script->flaw) {
    return open_diverged(engine, std::move(bare), *script->flaw, environment, also);
  }
  engine::RunPlan plan = plan_of(*script, std::move(bare));
  require_means(plan, *script, environment);
  if (plan.run.replay->from_bundle) {
    trace::import_objects(bundle, git::Git::quiet(engine.repository().root, environment));
  }
  return open(engine, std::move(plan), environment, [&](store::Transaction& transaction, const core::Run& run) {
    engine::Recording recording = std::move(script->recording);
    const fs::path home = recordings_folder(engine) / run.id;
    if (home != bundle.folder) {
      fs::rename(bundle.folder, home);
    }
    recording.folder = home / "run";
    const auto playback = std::make_shared<engine::Playback>(std::move(recording));
    engine::set_playback(run.id, playback);
    transaction.on_rollback([id = run.id] { engine::set_playback(id, nullptr); });
    transaction.after_commit([&engine, run, script, playback] {
      engine.jobs().start(run.id + " replay", [&engine, run, script, playback](const std::stop_token& stop) {
        play_to_verdict(engine, run, *script, *playback, stop);
      });
    });
    also(transaction, run);
  });
}

void restart(engine::Engine& engine, const core::Run& unfinished, const fs::path& folder) {
  const platform::Environment environment = engine.environments().for_run(unfinished);
  core::Run bare{.id = unfinished.id, .place = unfinished.place, .replay = unfinished.replay};
  bare.place.worktrees = engine::worktrees_root(unfinished);
  const Also nothing = [](store::Transaction&, const core::Run&) {};
  try {
    engine::discard_work(engine, unfinished);
    play(engine, bare, trace::open_bundle(folder), environment, nothing);
  } catch (const std::exception& error) {
    open_diverged(engine, bare,
                  {.subject = "error", .reason = fmt::format("it could not be started again: {}", error.what())},
                  environment, nothing);
  }
}

} // namespace

core::Run start_replay(engine::Engine& engine, const Order& order, const platform::Environment& environment,
                       const Also& also) {
  const git::Repository& repository = engine.repository();
  core::Run bare{.place = {repository.root, engine::worktrees_root(repository, environment),
                           config::user_config_file(environment), environment.search_path()},
                 .replay = core::Replay{.of = order.run_id, .from = order.from, .from_bundle = order.run_id.empty()}};
  const platform::TemporaryFolder scratch(recordings_folder(engine));
  const fs::path copy = scratch.path() / "bundle";
  Strings altered;
  if (order.run_id.empty()) {
    require_readable_sizes(order.bundle);
    const trace::Bundle given = trace::open_bundle(order.bundle);
    bare.replay->of = head(text_member(given.manifest, "run"), 40);
    trace::copy_bundle(given, copy);
    altered = given.altered;
  } else {
    const core::Run original = engine.read_run(order.run_id);
    require_replayable(original);
    bare.replay->of = original.id;
    bare.place.checkout = engine::RunSite(engine, original).repository.checkout;

    trace::write_bundle(engine, original.id, copy, {.with_base = false, .masked = false});
  }
  const trace::Bundle bundle = trace::open_bundle(copy);
  if (append_new(altered, bundle.altered); !altered.empty()) {
    return open_diverged(engine, std::move(bare),
                         {.subject = "recording", .reason = "the recording has been altered: " + join_some(altered)},
                         environment, also);
  }
  return play(engine, std::move(bare), bundle, environment, also);
}

void restart_replays(engine::Engine& engine) {
  std::error_code none;
  const std::vector<fs::path> folders(fs::directory_iterator(recordings_folder(engine), none),
                                      fs::directory_iterator());
  for (const fs::path& folder : folders) {
    const auto run = engine.store().read([&](store::Reader& reader) { return reader.find_run(folder.filename()); });
    if (run && run->replay && run->replay->status == ReplayStatus::replaying) {
      restart(engine, *run, folder);
    } else {
      platform::remove_tree(folder);
    }
  }
}

} // namespace agentd::replay
