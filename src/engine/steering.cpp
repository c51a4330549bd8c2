#include "agentd/engine/steering.hpp"

#include "agentd/core/unscoped.hpp"
#include "agentd/engine/activity.hpp"
#include "agentd/engine/agent_desk.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/engine/claims.hpp"
#include "agentd/engine/keys.hpp"
#include "agentd/engine/playback.hpp"
#include "agentd/engine/run_plan.hpp"
#include "agentd/engine/run_site.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {
namespace {

constexpr std::size_t k_most_note_bytes = 8000;

/// In a replay a note comes at the step at which it came then. Returns whether one is due.
bool leave_recorded_notes(Engine& engine, Playback& playback, const AttemptKey& key) {
  RecordedAttempt* const recorded = playback.attempt(key.task_id, key.number);
  if (recorded == nullptr || !recorded->is_next(Beat::notes)) {
    return false;
  }
  engine.store().write([&](store::Transaction& transaction) {
    core::Steering steering = transaction.steering(key.run_id, key.task_id);
    steering.notes = recorded->steps.front().notes;
    transaction.save_steering(key.run_id, key.task_id, steering);
  });
  recorded->steps.pop_front();
  return true;
}

/// Undoes what an editor adds when it saves a patch. A line end of the patched file's own stays.
std::string as_git_wrote_it(std::string_view saved) {
  std::string patch(saved.substr(saved.starts_with(k_byte_order_mark) ? 3 : 0));
  const std::size_t header_end = patch.find('\n', patch.find("@@ -"));
  if (header_end != std::string::npos && patch[header_end - 1] == '\r') {
    patch = replace_all(patch, "\r\n", "\n");
  }
  return patch.ends_with('\n') ? patch : patch + "\n";
}

} // namespace

std::string note_for(Engine& engine, const RunEdit& edit, const std::string& task_id, const std::string& text) {
  const std::string& agent = edit.state.tasks[edit.state.tasks.position_of(task_id)].agent;
  const auto user = user_config_of(edit.run);
  const bool is_builtin = !text.empty() && contains(user->agent_names(), agent) && user->agent(agent).builtin;
  return is_builtin ? without_keys(text, edit.run.place.user_config, engine.environments().for_run(edit.run)) : text;
}

void leave_note(RunEdit& edit, const std::string& task_id, const std::string& text) {
  const core::Task& task = edit.state.tasks[edit.state.tasks.position_of(task_id)];
  if (trim(text).empty()) {
    throw bad_input("invalid_argument", "the note is empty");
  }
  if (!task.launched) {
    throw conflict("not_launched",
                   fmt::format("agentd does not run an agent for {}, so it cannot pass on a note", task.id));
  }
  const bool listens = task.status == core::TaskStatus::pending || task.phase == core::Phase::preparing ||
                       (task.phase == core::Phase::working && !task.is_command);
  if (!listens || task.by_owner) {
    throw conflict(
        "not_listening",
        fmt::format("{0} cannot take a note now; once it has ended, use `agentd retry {0} --note TEXT`", task.id));
  }
  core::Steering steering = edit.transaction.steering(edit.run.id, task.id);
  steering.notes.emplace_back(trim(text));
  if (join(steering.notes).size() > k_most_note_bytes) {
    throw Error(ErrorKind::too_large, "too_large",
                fmt::format("a task's unread notes may hold {} bytes", k_most_note_bytes));
  }
  edit.transaction.save_steering(edit.run.id, task.id, steering);
  edit.emit("note.left", task.id, {{"text", steering.notes.back()}});
}

std::string take_notes(Engine& engine, const AttemptKey& key) {
  if (const auto playback = playback_of(key.run_id); playback && !leave_recorded_notes(engine, *playback, key)) {
    return "";
  }
  Strings notes =
      engine.store().read([&](store::Reader& reader) { return reader.steering(key.run_id, key.task_id).notes; });
  if (notes.empty()) {
    return "";
  }
  engine.store().write([&](store::Transaction& transaction) {
    core::Steering steering = transaction.steering(key.run_id, key.task_id);
    notes = std::exchange(steering.notes, {});
    if (!notes.empty()) {
      transaction.save_steering(key.run_id, key.task_id, steering);
      core::Attempt attempt = transaction.attempt(key.run_id, key.task_id, key.number);
      append_new(attempt.notes, notes);
      transaction.save_attempt(key.run_id, attempt);
      transaction.emit("note.delivered", key.run_id, key.task_id, {{"number", key.number}, {"notes", notes}});
    }
  });
  for (const std::string& note : notes) {
    record_step(engine.repository(), key, {core::StepKind::note, note, note});
  }
  return notes.empty() ? "" : "A note from the person who runs this task:\n" + join(notes, "\n\n");
}

void forget_unfinished_edits(std::vector<core::Attempt>& attempts) {
  std::erase_if(attempts, [](const core::Attempt& attempt) {
    return attempt.agent == core::k_owner && attempt.status != core::AttemptStatus::completed;
  });
}

std::string checked_patch(Engine& engine, const std::string& run_id, const std::string& task_id, std::string patch) {
  patch = as_git_wrote_it(patch);
  const RunSite site(engine, observe_checkout(engine, run_id));
  const core::Card card = engine.store().read([&](store::Reader& reader) { return reader.task(run_id, task_id).card; });
  if (card.role != core::Role::worker) {
    throw bad_input("invalid_argument", fmt::format("{} is read-only, so its result takes no patch", card.id));
  }
  auto attempts = engine.store().read([&](store::Reader& reader) { return reader.attempts(run_id, task_id); });
  forget_unfinished_edits(attempts);
  const core::Attempt* unfinished = unfinished_work(attempts);
  const std::string before =
      unfinished != nullptr ? site.shadow.merge(site.run.tip, unfinished->kept_commit).tree : site.run.tree;

  const platform::TemporaryFolder scratch(site.shadow.folder());
  const git::Git git = site.shadow.git().with_variable("GIT_INDEX_FILE", scratch.path() / "index");
  git.run({"read-tree", before});
  if (const auto applied = git.attempt({"apply", "--cached", "--whitespace=nowarn", "-"}, patch);
      !applied.succeeded()) {
    throw bad_input("invalid_patch", fmt::format("the patch does not apply on top of the work of {}: {}", card.id,
                                                 head(trim(applied.err), 500)));
  }
  const core::Scope scope(card.allowed_paths, card.blocked_paths, site.run.settings.exemptions);
  for (const core::Change& change : site.shadow.diff(before, git.value({"write-tree"}))) {
    if (!scope.allows(change.path)) {
      throw bad_input("invalid_patch",
                      fmt::format("the patch changes {}, which is outside the scope of {}", change.path, card.id));
    }
  }
  return patch;
}

void edit_result(RunEdit& edit, const std::string& task_id, const core::ResultEdit& changes) {
  const core::Position position = edit.state.tasks.position_of(task_id);
  const core::Task& task = edit.state.tasks[position];
  if (!changes.summary && !changes.handoff_notes && changes.patch.empty()) {
    throw bad_input("invalid_argument", R"(an edit needs a "summary", "handoff_notes" or a "patch")");
  }
  if (task.by_owner && !task.edit_was_tried() && task.status != core::TaskStatus::cancelled) {
    throw conflict("edit_pending", fmt::format("an earlier edit of {} has not been applied yet", task.id));
  }
  const core::Card card = edit.transaction.task(edit.run.id, task.id).card;
  core::edit_task(edit.state, position);
  edit.state.tasks.update(position, [&](core::Task& edited) { edited.agent = card.agent; });
  core::Steering steering = edit.transaction.steering(edit.run.id, task.id);
  steering.edit = changes;
  edit.transaction.save_steering(edit.run.id, task.id, steering);
}

void change_agent(Engine& engine, RunEdit& edit, const std::string& task_id, const std::string& agent) {
  store::TaskRecord record = edit.transaction.task(edit.run.id, task_id);
  core::require_scope(edit.run, record.task);
  record.card.agent = lower(agent);
  record.card.command.clear();
  require_agent(record.card, edit.run, engine.environments());
  if (core::shapes_plan(record.card.role)) {
    edit.run.settings.agent = record.card.agent; // For the tasks that it will plan.
  }
  edit.state.tasks.update(record.position, [&](core::Task& task) {
    task.agent = record.card.agent;
    task.launched = true;
    task.is_command = false;
    task.by_owner = false;
  });
  edit.transaction.save_card(edit.run.id, record);
}

} // namespace agentd::engine
