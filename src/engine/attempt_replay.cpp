#include "agentd/engine/attempt_replay.hpp"

#include "agentd/config/builtin_settings.hpp"
#include "agentd/core/lockfiles.hpp"
#include "agentd/core/spending.hpp"
#include "agentd/engine/boundary.hpp"
#include "agentd/engine/chat_workspace.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

constexpr const char* k_setup_failed = "setup_failed";

std::string describe_beat(Beat beat) {
  constexpr std::array k_names = {"the owner's note", "a prompt", "a model call", "a tool call"};
  return k_names.at(static_cast<std::size_t>(beat));
}

void require_no_steps_left(const OngoingAttempt& attempt) {
  if (const auto& steps = attempt.recorded->steps; !steps.empty()) {
    diverge(attempt, {.subject = "step",
                      .reason = "the agent ended sooner than in the recording",
                      .expected = describe_beat(steps.front().beat),
                      .actual = attempt.going() ? "its answer" : attempt.outcome.reason});
  }
}

void write_recorded_tree(OngoingAttempt& attempt, Worktree& worktree, const std::string& tree) {
  const bool is_untouched = attempt.earlier.empty() && !attempt.recorded->was_built_in() && !attempt.task.task.by_owner;
  const std::string& start = attempt.record.start_tree;
  const Strings paths =
      core::paths_of(attempt.site.shadow.diff(is_untouched ? start : worktree.snapshot(start).tree, tree));
  worktree.carry(tree, paths);
  if (!attempt.card.verify.empty() && std::ranges::any_of(paths, core::describes_packages)) {
    worktree.set_up_again(attempt.log(), attempt.stop); // Its checks need the packages that the agent installed.
  }
}

void take_recorded_work(OngoingAttempt& attempt) {
  RecordedAttempt& recorded = *attempt.recorded;
  const core::Attempt& original = recorded.record;
  if (attempt.handed_over && attempt.worktree && original.audit) {
    write_recorded_tree(attempt, *attempt.worktree, original.audit->tree);
  }
  core::Attempt& record = attempt.record;
  record.result = original.result;
  record.decision = original.decision;
  record.refusal = original.refusal;
  record.notes = original.notes;
  record.model = original.model;
  record.turn_finished = original.turn_finished;
  attempt.may_change_nothing = original.code != "no_change";

  // A built-in agent that could not start has still been told its task, and its next attempt reads that.
  std::erase_if(recorded.steps, [](const RecordedStep& step) { return step.beat == Beat::notes; });
  for (; recorded.is_next(Beat::told); recorded.steps.pop_front()) {
    core::Message& told = recorded.steps.front().message;
    attempt.engine.record_outcome(attempt.key.run_id, [&](RunEdit& edit) { add_message(edit, told); });
  }
}

git::Snapshots recorded_snapshots(const OngoingAttempt& attempt) {
  return {attempt.playback->recording().folder / "snapshots.git", attempt.site.environment};
}

/// A snapshot from elsewhere must not write outside the folder, by a path or through a link.
git::Entries checked_entries(const git::Snapshots& snapshots, std::size_t number) {
  if (number > snapshots.count()) {
    throw bad_input("bundle_unusable", fmt::format("the recording has no snapshot s{}", number));
  }
  git::Entries entries = snapshots.entries(number);
  for (const auto& [path, entry] : entries) {
    const Strings names = split(path, '/');
    const auto above = entries.find(fs::path(path).parent_path());
    if (names.empty() || join(names, "/") != path || contains(names, "..") || contains(names, ".") ||
        (names.size() > 1 && (above == entries.end() || !above->second.is_folder()))) {
      throw bad_input("bundle_unusable",
                      fmt::format("a snapshot in the recording has the path \"{}\"", head(path, 200)));
    }
  }
  return entries;
}

/// Without permissions, which follow the machine's umask.
std::string list_files(const git::Entries& entries) {
  std::string text;
  for (const auto& [path, entry] : entries) {
    text += entry.is_folder() ? path + "/\n"
                              : fmt::format("{} ({} bytes, {})\n", path, entry.size, entry.object.substr(0, 10));
  }
  return text;
}

} // namespace

void diverge(const OngoingAttempt& attempt, core::Divergence divergence) {
  divergence.task = attempt.key.task_id;
  divergence.attempt = attempt.key.number;
  attempt.playback->diverge(divergence);
  throw conflict("replay_diverged", divergence.reason);
}

Playback::Floor take_floor(const OngoingAttempt& attempt) {
  Playback::Floor floor = attempt.playback->take_floor(attempt.key.task_id);
  if (!floor) {
    throw conflict("replay_stopped", "the replay was stopped");
  }
  attempt.playback->add_studios(attempt.recorded->trail.studios);
  return floor;
}

RecordedStep next_step(const OngoingAttempt& attempt, Beat beat) {
  auto& steps = attempt.recorded->steps;
  if (!attempt.recorded->is_next(beat)) {
    diverge(attempt, {.subject = "step",
                      .reason = "the agent took another step than in the recording",
                      .expected = steps.empty() ? "its end" : describe_beat(steps.front().beat),
                      .actual = describe_beat(beat)});
  }
  RecordedStep step = std::move(steps.front());
  steps.pop_front();
  return step;
}

std::string recorded_file(const OngoingAttempt& attempt, const std::string& name) {
  const fs::path folder = attempt.playback->recording().folder_of(attempt.key.task_id, attempt.key.number);
  return platform::read_file(folder / name).value_or("");
}

void require_same_prompt(const OngoingAttempt& attempt, const std::string& recorded, const std::string& present) {
  const std::string expected = steady_prompt(recorded, attempt.playback->recording().original_folder);
  if (const std::string actual = steady_prompt(present, attempt.site.folder()); actual != expected) {
    diverge(attempt, {.subject = "prompt", .reason = "its prompt has changed", .expected = expected, .actual = actual});
  }
}

config::AgentProfile recorded_profile(const OngoingAttempt& attempt) {
  const Outfit& outfit = attempt.recorded->trail.outfits.front();
  const auto user = config::user_config_in_force(attempt.site.run.place.user_config);
  const auto own = std::ranges::find(user->agents, attempt.record.agent, &config::AgentProfile::name);
  const bool is_here = own != user->agents.end() && own->builtin;
  config::BuiltinSettings settings = is_here ? *own->builtin : config::BuiltinSettings();
  // Every machine has a bare profile `builtin`, which says nothing of the one that a bundle was recorded with.
  if (!is_here || (settings.instructions.empty() && attempt.site.run.replay->from_bundle)) {
    settings.instructions = outfit.instructions;
  }
  settings.tools.clear();
  settings.mcp_servers.clear();
  settings.exec.network = false;
  settings.remember_every = 0;
  settings.max_steps = outfit.max_steps;
  settings.max_result_bytes = outfit.max_result_bytes;
  return {.name = attempt.record.agent,
          .runtime = config::RuntimeKind::builtin,
          .builtin = std::make_shared<config::BuiltinSettings>(std::move(settings))};
}

bool needs_worktree(const OngoingAttempt& attempt) {
  return attempt.recorded->record.audit || attempt.recorded->record.code == k_setup_failed;
}

void end_turn_as_recorded(OngoingAttempt& attempt) {
  const RecordedAttempt& recorded = *attempt.recorded;
  const std::optional<Halt>& halt = recorded.trail.halt;
  if (attempt.stop.stop_requested() || attempt.record.code == k_setup_failed ||
      (halt && halt->code == k_setup_failed)) {
    return;
  }
  if (halt || !(recorded.was_built_in() || attempt.record.agent == core::k_owner)) {
    take_recorded_work(attempt);
  }
  require_no_steps_left(attempt);
  if (halt) {
    attempt.outcome = {.status = halt->status,
                       .reason = halt->reason,
                       .feedback = halt->feedback,
                       .worth_retrying = halt->worth_retrying};
    attempt.record.code = halt->code;
    attempt.stops_agent = halt->stops_agent;
    attempt.question = halt->question;
  }
}

void add_unseen_violations(const OngoingAttempt& attempt, core::Audit& audit) {
  const std::optional<core::Audit>& original = attempt.recorded->record.audit;
  if (!original || (attempt.recorded->was_built_in() && !attempt.recorded->trail.halt)) {
    return;
  }
  const Strings seen = core::paths_of(audit.changes);
  const bool has_unseen = std::ranges::any_of(original->violations, [&](const core::AuditItem& violation) {
    return !violation.path.empty() && !contains(seen, violation.path) &&
           std::ranges::count(audit.violations, violation.path, &core::AuditItem::path) == 0;
  });
  if (has_unseen) {
    audit.violations = original->violations;
  }
}

void stop_as_recorded(OngoingAttempt& attempt) {
  const core::Attempt& original = attempt.recorded->record;
  if (original.status == core::AttemptStatus::interrupted || original.status == core::AttemptStatus::cancelled) {
    attempt.record.checks = original.checks;
    attempt.note_stop();
  }
}

Playback::Floor await_ending(OngoingAttempt& attempt) {
  if (!attempt.recorded->steps.empty()) {
    attempt.guarded([&] { require_no_steps_left(attempt); });
  }
  Playback::Floor floor = attempt.playback->take_floor(attempt.key.task_id);
  attempt.playback->add_studios(attempt.recorded->trail.studios);
  core::Attempt& record = attempt.record;
  if (!floor) {
    attempt.note_stop();
  } else if (const auto& usage = attempt.recorded->record.usage; usage != record.usage) {
    // Budgets are to be reached where they were.
    attempt.engine.record_outcome(attempt.key.run_id, [&](RunEdit& edit) {
      core::add_difference(edit.run.spent, record.usage.value_or(core::Usage()), usage.value_or(core::Usage()));
    });
    record.usage = usage;
  }
  return floor;
}

void restore_recorded_folder(const OngoingAttempt& attempt, std::size_t snapshot) {
  const git::Snapshots recorded = recorded_snapshots(attempt);
  const git::Entries wanted = checked_entries(recorded, snapshot);
  const fs::path folder = open_chat_workspace(attempt.site);
  if (const git::FolderState present = chat_folder_state(attempt.site); present.entries != wanted) {
    const platform::TemporaryFolder scratch(attempt.site.run.place.worktrees);
    recorded.apply(folder, present, wanted, scratch.path());
  }
}

void require_recorded_folder(const OngoingAttempt& attempt, std::size_t snapshot) {
  const std::string expected = list_files(checked_entries(recorded_snapshots(attempt), snapshot));
  if (const std::string actual = list_files(chat_folder_state(attempt.site).entries); actual != expected) {
    diverge(attempt,
            {.subject = "tree", .reason = "the turn left other files", .expected = expected, .actual = actual});
  }
}

} // namespace agentd::engine
