#include "agentd/engine/chat.hpp"

#include "agentd/core/task_moves.hpp"
#include "agentd/engine/agent_home.hpp"
#include "agentd/engine/attempt_replay.hpp"
#include "agentd/engine/boundary.hpp"
#include "agentd/engine/builtin_agent.hpp"
#include "agentd/engine/chat_workspace.hpp"
#include "agentd/engine/steering.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {
namespace {

constexpr int k_most_waiting_turns = 100;
constexpr std::size_t k_longest_title = 80;

/// Someone is waiting, so a failure is told at once: no second attempt, and no pause until a limit resets.
void talk(OngoingAttempt& attempt, const config::AgentProfile& profile) {
  const platform::Command command{.directory = open_chat_workspace(attempt.site),
                                  .timeout = profile.builtin->turn_timeout};
  attempt.trail.folder_before = count_chat_snapshots(attempt.site);
  attempt.record.sandbox = name_of(config::SandboxLevel::worktree);
  TurnWatch watch(attempt, profile);
  attempt.save_and_enter(core::Phase::working, [&](RunEdit& edit) { watch.book(edit); });
  runtimes::AgentResult agent;
  const auto has_recorded_turn = [&, recorded = attempt.recorded] {
    return recorded != nullptr && agent.code.empty() && attempt.going() &&
           recorded->turns_taken < recorded->trail.outfits.size();
  };
  do {
    agent = {};
    attempt.guarded([&] { agent = watch.run({.command = command}); });
  } while (close_turn(attempt, watch, agent) || has_recorded_turn());

  if (agent.ending == platform::Ending::stopped) {
    watch.end_as_stopped();
  } else if (!agent.code.empty()) {
    attempt.fail(agent.code, agent.reason);
  } else if (attempt.going()) {
    attempt.record.result = {.summary = agent.conclusion.final_message};
  }
}

/// What was put into the folder by hand comes from the recording. What the agent made must be made again.
void replay_talk(OngoingAttempt& attempt) {
  const Trail& trail = attempt.recorded->trail;
  if (trail.folder_before) {
    restore_recorded_folder(attempt, *trail.folder_before);
  }
  if (attempt.recorded->was_built_in()) {
    talk(attempt, recorded_profile(attempt));
  }
  end_turn_as_recorded(attempt);
  if (trail.folder_after && trail.halt) {
    restore_recorded_folder(attempt, *trail.folder_after);
  } else if (trail.folder_after && attempt.going()) {
    require_recorded_folder(attempt, *trail.folder_after);
  }
}

} // namespace

void require_chat_agent(const std::string& agent, const std::string& model, const fs::path& user_config,
                        const platform::Environment& environment) {
  const config::UserConfig user = config::load_user_config(user_config);
  if (const std::string obstacle =
          builtin_obstacle(builtin_profile(user, agent), user_config, environment, "chat", model);
      !obstacle.empty()) {
    throw bad_input("no_model", obstacle);
  }
}

core::Run plan_chat(const git::Repository& repository, const NewChat& chat, const platform::Environment& environment) {
  const fs::path user_config = config::user_config_file(environment);
  const std::string agent = builtin_profile(config::load_user_config(user_config), chat.agent).name;
  require_chat_agent(agent, chat.model, user_config, environment);
  return {
      .title = chat.title,
      .kind = core::RunKind::chat,
      .workspace = core::Workspace::folder,
      .settings = {.agent = agent, .model = chat.model, .max_parallel = 1, .max_attempts = 1, .budget = chat.budget},
      .place = {repository.root, worktrees_root(repository, environment), user_config, environment.search_path()}};
}

core::Message add_turn(RunEdit& edit, const std::string& text) {
  if (edit.state.tasks.tally().unfinished() >= k_most_waiting_turns) {
    throw conflict("too_many_turns",
                   fmt::format("{} messages are already waiting for an answer", k_most_waiting_turns));
  }
  core::Run& run = edit.run;
  const std::string title = head(first_line(trim(text)), k_longest_title);
  run.title = run.title.empty() ? title : run.title;
  if (run.status == core::RunStatus::cancelled) {
    run.status = core::RunStatus::completed; // A new message takes it up again.
  }
  ++run.chances; // A budget that was refused is asked for again.
  core::Message message{.task_id = fmt::format("t{}", edit.state.tasks.size() + 1), .text = text};
  edit.add_cards(
      {{.id = message.task_id, .title = title, .agent = run.settings.agent, .allowed_paths = {core::k_every_path}}});
  add_message(edit, message);
  return message;
}

void retry_turn(RunEdit& edit, const std::string& turn, const std::string& note) {
  const core::Position position = edit.state.tasks.position_of(turn);
  if (position + 1 != edit.state.tasks.size() || edit.state.tasks[position].status == core::TaskStatus::completed) {
    throw conflict("nothing_to_retry",
                   "only the last turn can be retried, and only if it did not complete; send a message");
  }
  core::retry_task(edit.state, position, "");
  if (!note.empty()) {
    leave_note(edit, turn, note);
  }
}

void cancel_turns(RunEdit& edit) {
  for (const core::Position position : core::select(
           edit.state.tasks, [](const core::Task& task) { return task.status <= core::TaskStatus::running; })) {
    core::cancel_task(edit.state, position);
  }
}

void run_chat_turn(OngoingAttempt& attempt) {
  attempt.guarded([&] {
    if (attempt.recorded != nullptr) {
      replay_talk(attempt);
    } else if (attempt.going()) {
      const auto user = config::user_config_in_force(attempt.site.run.place.user_config);
      talk(attempt, builtin_profile(*user, attempt.card.agent));
    }
  });
  try {
    snapshot_chat_workspace(attempt.site, attempt.key.task_id);
    attempt.trail.folder_after = count_chat_snapshots(attempt.site);
    attempt.leave_trail();
  } catch (const std::exception& error) {
    // The answer stands, and the files are still in the folder.
    attempt.on_finish = [key = attempt.key, problem = std::string(error.what())](RunEdit& edit) {
      edit.emit("attempt.notice", key.task_id,
                {{"number", key.number}, {"text", "no snapshot could be made: " + problem}});
    };
  }
  const Playback::Floor floor = attempt.recorded != nullptr ? await_ending(attempt) : nullptr;
  attempt.finish();
}

} // namespace agentd::engine
