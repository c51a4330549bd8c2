#include "agentd/importers/tracker_run.hpp"

#include "agentd/config/run_file.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/core/unscoped.hpp"
#include "agentd/engine/memory.hpp"
#include "agentd/engine/run_lifecycle.hpp"
#include "agentd/platform/paths.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::importers {
namespace {

using core::TaskStatus;

/// What a later import compares a task with.
Json marks_of(const ImportedTask& task) {
  const auto mark = [](const std::string& text) { return sha256_hex(text).substr(0, 12); };
  Strings dependencies = task.card.dependencies;
  std::ranges::sort(dependencies);
  return {{"status", task.status},
          {"text", mark(task.card.objective + task.card.context)},
          {"dependencies", mark(join(dependencies))}};
}

std::string marks_setting(const std::string& run_id) {
  return "tracker tasks of " + run_id;
}

/// A tracker is known again by its place, which moves with the repository, or as a copy by its tasks.
Strings settings_for(const git::Repository& repository, const ImportedRun& imported) {
  Json content = Json::object();
  for (const ImportedTask& task : imported.tasks) {
    content[task.card.id] = marks_of(task);
  }
  return {"tracker at " +
              sha256_hex(platform::path_below(imported.source, repository.checkout).value_or(imported.source)),
          "tracker with " + sha256_hex(dump_json(content))};
}

std::optional<core::Run> earlier_run(store::Reader& reader, const Strings& settings) {
  for (const std::string& setting : settings) {
    if (auto run = reader.find_run(reader.setting(setting)); run && core::is_from_tracker(*run)) {
      return run;
    }
  }
  return std::nullopt;
}

Json stored_marks(store::Reader& reader, const std::string& run_id) {
  const std::string text = reader.setting(marks_setting(run_id));
  return text.empty() ? Json::object() : Json::parse(text);
}

/// Returns the new tasks, and tells in `notes` how the others differ from what was imported.
std::vector<ImportedTask> compare(store::Reader& reader, const std::string& run_id, const ImportedRun& imported,
                                  Strings& notes) {
  Json unseen = stored_marks(reader, run_id);
  std::vector<ImportedTask> fresh;
  std::map<std::string, Strings> differences;
  for (const ImportedTask& task : imported.tasks) {
    const std::string& id = task.card.id;
    if (!unseen.contains(id)) {
      if (reader.find_task(run_id, id)) {
        differences["id, which the run has for a task of its own,"].push_back(id);
      } else {
        fresh.push_back(task);
      }
      continue;
    }
    const Json marks = marks_of(task);
    for (const auto& [what, mark] : marks.items()) {
      if (unseen[id][what] != mark) {
        differences[what].push_back(what == "status" ? fmt::format("{} (now {})", id, name_of(task.status)) : id);
      }
    }
    unseen.erase(id);
  }
  for (const auto& [what, ids] : differences) {
    notes.push_back(
        fmt::format("changed in the tracker, and left as it is in {}: the {} of {}", run_id, what, join_some(ids, 20)));
  }
  Strings gone;
  for (const auto& [id, marks] : unseen.items()) {
    gone.push_back(id);
  }
  if (!gone.empty()) {
    notes.push_back(fmt::format("no longer in the tracker, and left in {}: {}", run_id, join_some(gone, 20)));
  }
  return fresh;
}

bool has_work_left(const std::vector<ImportedTask>& tasks) {
  return std::ranges::any_of(tasks, [](const ImportedTask& task) {
    return task.status == TaskStatus::pending || task.status == TaskStatus::blocked;
  });
}

engine::RunPlan plan_tracker(const git::Repository& repository, const ImportedRun& imported, std::string base,
                             const platform::Environment& environment) {
  if (base.empty() && !git::resolve_commit(git::Git::quiet(repository.checkout, environment), "HEAD")) {
    base = config::k_working_tree;
  }
  Json file = {
      {"task", imported.title}, {"workspace", "branch"}, {"agent", core::k_no_agent}, {"tasks", Json::array()}};
  if (!has_work_left(imported.tasks)) {
    file["verify"] = Json::array(); // Or the import itself would run them.
  }
  engine::RunPlan plan = engine::plan_run(repository, config::Document::of(file), base, environment);
  plan.run.imported = true;
  plan.run.settings.concurrency_key.clear(); // It may wait for weeks, and must not hold other runs up.
  append_new(plan.run.warnings, std::exchange(plan.obstacles, {}));
  append_new(plan.run.warnings, imported.warnings);
  return plan;
}

void add_tasks(engine::RunEdit& edit, const std::vector<ImportedTask>& tasks) {
  core::TaskGraph& graph = edit.state.tasks;
  const core::Position first = graph.size();
  std::vector<core::Card> cards;
  Json marks = stored_marks(edit.transaction, edit.run.id);
  for (const ImportedTask& task : tasks) {
    cards.push_back(task.card);
    marks[task.card.id] = marks_of(task);
  }
  edit.add_cards(std::move(cards));
  for (core::Position position = first; position < graph.size(); ++position) {
    core::set_status(graph, position, tasks[position - first].status, tasks[position - first].reason);
  }
  for (core::Position position = first; position < graph.size(); ++position) {
    core::block_if_dependency_stuck(graph, position);
  }
  edit.transaction.save_setting(marks_setting(edit.run.id), dump_json(marks));
}

void note_tracker_import(store::Transaction& transaction, const Strings& settings, const std::string& run_id) {
  for (const std::string& setting : settings) {
    transaction.save_setting(setting, run_id);
  }
}

TrackerOutcome import_again(engine::Engine& engine, core::Run run, const ImportedRun& imported, const Strings& settings,
                            bool dry_run, const std::function<Strings()>& project_checks) {
  Strings notes = imported.warnings;
  auto fresh = engine.store().read([&](store::Reader& reader) { return compare(reader, run.id, imported, notes); });
  std::string outcome = "nothing was added";
  if (!fresh.empty() && (run.landing || run.cancelling)) {
    outcome = fmt::format("it has been {}, so {} could not be added; pass --new for a new run",
                          run.landing ? "landed" : "cancelled", count_of(fresh.size(), "new task"));
    fresh.clear();
  } else if (!fresh.empty()) {
    outcome = fmt::format("{} {}", dry_run ? "it would get" : "added", count_of(fresh.size(), "new task"));
  }
  if (!fresh.empty() && !dry_run) {
    const Strings checks = run.settings.verify.empty() && has_work_left(fresh) ? project_checks() : run.settings.verify;
    run = engine.change_run(run.id, [&](engine::RunEdit& edit) {
      edit.run.settings.verify = checks;
      add_tasks(edit, fresh);
      note_tracker_import(edit.transaction, settings, edit.run.id);
    });
  }
  notes.push_back(fmt::format("already imported as {}; {}", run.id, outcome));
  run.warnings = notes;
  return {run, fresh};
}

} // namespace

TrackerOutcome store_tracker(engine::Engine& engine, const git::Repository& repository, const ImportedRun& imported,
                             const ImportOptions& options, const platform::Environment& environment) {
  const std::lock_guard one_import(engine.locks().default_run);
  const Strings settings = settings_for(repository, imported);
  const auto plan = [&] { return plan_tracker(repository, imported, options.base, environment); };
  const auto earlier = engine.store().read([&](store::Reader& reader) { return earlier_run(reader, settings); });
  if (earlier && !options.as_new_run) {
    return import_again(engine, *earlier, imported, settings, options.dry_run,
                        [&] { return plan().run.settings.verify; });
  }
  if (options.dry_run) {
    return {plan().run, imported.tasks};
  }
  core::Run run;
  engine::open_run(engine, plan(), environment, [&](const auto& store_run) {
    engine.store().write([&](store::Transaction& transaction) {
      run = engine.change_run(transaction, store_run(transaction).id,
                              [&](engine::RunEdit& edit) { add_tasks(edit, imported.tasks); });
      note_tracker_import(transaction, settings, run.id);
    });
  });
  return {run, imported.tasks};
}

Strings assign(engine::Engine& engine, engine::RunEdit& edit, const Assignment& assignment) {
  core::TaskGraph& tasks = edit.state.tasks;
  if (!core::is_from_tracker(edit.run)) {
    throw bad_input("invalid_argument",
                    fmt::format("{} was not imported from a tracker, so its cards have their scopes", edit.run.id));
  }
  std::set<core::Position> chosen;
  for (const std::string& id : assignment.tasks) {
    chosen.insert(tasks.position_of(id));
  }
  for (const core::Position position : core::select(tasks, [&](const core::Task& task) {
         return assignment.all && task.status == TaskStatus::pending && core::lacks_scope(edit.run, task);
       })) {
    chosen.insert(position);
  }
  if (chosen.empty()) {
    throw bad_input("invalid_argument",
                    assignment.all ? "no pending task lacks a scope" : "name the tasks, or all of them with --all");
  }
  const std::string agent = lower(trim(assignment.agent));
  engine::require_agent({.agent = agent == core::k_no_agent ? "" : agent}, edit.run, engine.environments());
  const Strings memory = engine::recent_notes(edit.transaction, edit.run.place.checkout);
  Strings ids;
  for (const core::Position position : chosen) {
    store::TaskRecord record = edit.transaction.task(edit.run.id, tasks[position].id);
    core::Card& card = record.card;
    if (record.task.attempts > 0 || record.task.status == TaskStatus::completed || !card.command.empty()) {
      throw conflict("task_ended",
                     fmt::format("{} is {}; to do it again, use `agentd retry {}/{}`", card.id,
                                 record.task.attempts > 0 ? "past its first attempt" : name_of(record.task.status),
                                 edit.run.id, card.id));
    }
    card.allowed_paths = assignment.allowed_paths.empty() ? card.allowed_paths : assignment.allowed_paths;
    if (card.allowed_paths.empty()) {
      throw bad_input("missing_scope",
                      fmt::format("{} needs the paths that it may write, such as --path 'src/**'", card.id));
    }
    card.agent = agent.empty() ? card.agent : agent == core::k_no_agent ? "" : agent;
    card.memory = memory;
    ids.push_back(card.id);
    if (tasks[position].is_stuck()) {
      edit.replace_card(position, std::move(card));
    } else { // Replacing walks the descendants, which for a whole backlog would take quadratic time.
      tasks.update(position, [&](core::Task& task) { task = core::make_task(card, edit.run.settings.max_attempts); });
      edit.transaction.save_card(edit.run.id, record);
    }
  }
  return ids;
}

} // namespace agentd::importers
