#include "agentd/api/views.hpp"
#include "agentd/config/cards.hpp"
#include "agentd/importers/scripts.hpp"
#include "agentd/importers/store_import.hpp"
#include "agentd/importers/tracker_run.hpp"

namespace agentd::api {
namespace {

Json dry_run_view(const core::Run& run, const std::vector<importers::ImportedTask>& tasks) {
  Json view = run_view(run);
  view.update({{"dry_run", true}, {"tasks", Json::array()}});
  if (run.id.empty()) {
    view.update({{"status", core::RunStatus::waiting}, {"branch", ""}});
  }
  for (const importers::ImportedTask& task : tasks) {
    view["tasks"]
        .emplace_back(task_view({.task = core::make_task(task.card, 1), .card = task.card}))
        .update({{"status", task.status}, {"reason", task.reason}});
  }
  return view;
}

Json import_scripts(Call& call, const git::Repository& repository, const fs::path& folder) {
  if (call.flag("new") || !call.text("base").empty()) {
    throw bad_input("invalid_argument",
                    "--new and --base are for trackers, not for the state of the multi-agent scripts");
  }
  const importers::ImportedRun imported = importers::read_scripts_folder(folder);
  auto outcome = call.flag("dry_run")
                     ? call.read([&](store::Reader& reader) { return importers::find_earlier(reader, imported); })
                     : importers::store_import(call.engine, repository, imported, call.environment());
  if (!outcome) {
    return dry_run_view(
        {.title = imported.title, .workspace = core::Workspace::checkout, .warnings = imported.warnings},
        imported.tasks);
  }
  if (!outcome->notice.empty()) {
    outcome->run.warnings.push_back(outcome->notice);
  }
  return call.flag("dry_run") ? dry_run_view(outcome->run, {}) : run_view(outcome->run);
}

Json import_run(Call& call) {
  const platform::Environment environment = call.environment();
  const git::Repository repository = call.repository(call.text("checkout"), environment);
  const importers::Source source = importers::find_source(repository.checkout / call.text("path"));
  if (source.format == importers::Format::scripts) {
    return import_scripts(call, repository, source.path);
  }
  const auto [run, added] =
      importers::store_tracker(call.engine, repository, importers::read_tracker(source),
                               {call.flag("dry_run"), call.flag("new"), call.text("base")}, environment);
  if (call.flag("dry_run")) {
    return dry_run_view(run, added);
  }
  // A run with no work left ends as soon as its branch is tidied away.
  core::Run settled = run;
  call.wait_until(std::chrono::seconds(30), "the run's branch",
                  [&](store::Reader& reader) { return !(settled = reader.run(settled.id)).branch_updating; });
  settled.warnings = run.warnings;
  return run_view(settled);
}

Json assign_tasks(Call& call, store::Transaction& transaction) {
  const auto paths = config::Document::of(call.argument("allowed_paths"), "allowed_paths");
  const importers::Assignment assignment{call.texts("tasks"), call.flag("all"),
                                         config::read_paths(config::Field(paths)), call.text("agent")};
  Strings assigned;
  Json view = run_view(call.engine.change_run(transaction, call.text("run"), [&](engine::RunEdit& edit) {
    call.hand_environment_to(edit);
    assigned = importers::assign(call.engine, edit, assignment);
  }));
  view["assigned"] = assigned;
  return view;
}

} // namespace

std::vector<Operation> import_operations() {
  return {
      {.name = "import_run",
       .summary =
           "Make a run of the tasks of Task Master, Beads or Backlog.md, or of a state folder of the multi-agent "
           "scripts. If that was done before, the reply is that run, and its last warning says so.",
       .route = "POST /imports",
       .parameters = {{"path", Type::text,
                       "The file, the folder or the repository that holds it; absolute, or from the checkout.", true},
                      {"checkout", Type::text, "The linked worktree that the run is for, if not the main checkout."},
                      {"dry_run", Type::boolean, "Store nothing, and list in `tasks` what would be added."},
                      {"new", Type::boolean, "Make a new run of a tracker that was imported before."},
                      {"base", Type::text, "For a tracker: the ref to start from, or `working-tree`."}},
       .reply = "Run",
       .handler = import_run},
      {.name = "assign_tasks",
       .summary = "Give tasks from a tracker a scope, and an agent. The reply names them in `assigned`.",
       .route = "POST /runs/{run}/assign",
       .parameters = {run_parameter(),
                      {"tasks", Type::texts, "Their ids. One that is blocked or cancelled becomes pending."},
                      {"all", Type::boolean, "Every pending task that has no scope."},
                      {"allowed_paths", Type::texts, "What each may write."},
                      {"agent", Type::text,
                       "The agent that agentd starts for each. With none, an outside agent claims it."}},
       .reply = "Run",
       .handler = assign_tasks},
  };
}

} // namespace agentd::api
