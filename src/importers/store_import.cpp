#include "agentd/importers/store_import.hpp"

#include "agentd/core/json.hpp"
#include "agentd/core/questions.hpp"
#include "agentd/engine/default_run.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

namespace agentd::importers {
namespace {

using core::TaskStatus;

std::string setting_for(const std::string& identity) {
  return "import " + sha256_hex(identity);
}

void note_import(store::Transaction& transaction, const ImportedRun& imported, const std::string& run_id) {
  Strings names = imported.identities.empty() ? Strings{"nameless at " + imported.source} : imported.identities;
  names.push_back("last at " + imported.source);
  for (const std::string& name : names) {
    transaction.save_setting(setting_for(name), run_id + " " + imported.digest);
  }
}

bool is_finished(const ImportedRun& imported) {
  return !imported.has_gaps && imported.audit && imported.audit->current && imported.audit->audit.ok() &&
         std::ranges::none_of(imported.findings, &core::Finding::holds_delivery) &&
         std::ranges::all_of(imported.tasks, [](const auto& task) { return task.status == TaskStatus::completed; });
}

engine::RunPlan plan_import(const git::Repository& repository, const ImportedRun& imported,
                            const platform::Environment& environment) {
  Json file = {
      {"task", imported.title}, {"workspace", "checkout"}, {"agent", core::k_no_agent}, {"tasks", Json::array()}};
  if (is_finished(imported)) {
    file["verify"] = Json::array(); // Today's checks say nothing about work that ended on another tree.
  }
  engine::RunPlan plan = engine::plan_run(repository, config::Document::of(file), "", environment);
  plan.run.imported = true;
  plan.run.opened_over_mcp = !is_finished(imported);
  append_new(plan.run.warnings, imported.warnings);
  if (imported.has_gaps) {
    plan.run.warnings.emplace_back("the run is left open, since what could not be read might have held its delivery");
  }
  for (const ImportedTask& task : imported.tasks) {
    plan.cards.push_back(task.card);
  }
  return plan;
}

void restore_attempt(engine::RunEdit& edit, const ImportedTask& task, core::ResultReport report) {
  const core::Run& run = edit.run;
  // A report on a task that has not ended is a note of the work so far.
  const auto status = from_name<core::AttemptStatus>(name_of(task.status)).value_or(core::AttemptStatus::interrupted);
  report.status = from_name<core::ReportStatus>(name_of(task.status)).value_or(core::ReportStatus::blocked);
  if (task.card.role == core::Role::worker) {
    edit.transaction.save_authorship(run.id, task.card.id, report.files_changed, core::Basis::reported);
  }
  edit.transaction.save_attempt(run.id, {.task_id = task.card.id,
                                         .number = 1,
                                         .status = status,
                                         .code = report.objection.substr(0, report.objection.find_first_of(":=")),
                                         .reason = task.reason,
                                         .started_at = run.created_at,
                                         .ended_at = run.created_at,
                                         .start_commit = run.tip,
                                         .start_tree = run.tree,
                                         .result = std::move(report)});
}

void restore_task(engine::RunEdit& edit, const ImportedTask& imported) {
  edit.state.tasks.update(edit.state.tasks.position_of(imported.card.id), [&](core::Task& task) {
    task.status = imported.status;
    task.reason = imported.reason;
    task.attempts = imported.report ? 1 : 0;
    task.tree = task.judges_tree() && task.status == TaskStatus::completed ? edit.run.tree : "";
  });
  if (imported.report) {
    restore_attempt(edit, imported, *imported.report);
  }
}

void restore_finding(engine::RunEdit& edit, core::Finding finding) {
  const Strings authors = edit.transaction.authors_of(edit.run.id, finding.file);
  finding.worker = authors.empty() ? "" : authors.front();
  finding.tree = edit.run.tree;
  finding.created_at = edit.run.created_at;
  edit.transaction.save_finding(edit.run.id, finding);
  edit.emit("finding.recorded", finding.task_id, finding);
  if (finding.holds_delivery()) {
    edit.state.serious_findings.push_back(std::move(finding));
  }
}

void restore_approval(engine::RunEdit& edit, core::Approval approval) {
  const bool is_pending = approval.status == core::ApprovalStatus::pending;
  approval.run_id = edit.run.id;
  edit.transaction.save_approval(approval);
  edit.emit(is_pending ? "approval.requested" : "approval.decided", approval.task_id, approval);
  core::note_approval(edit.state, approval);
}

void restore_audit(engine::RunEdit& edit, ImportedAudit imported) {
  core::Audit& audit = imported.audit;
  audit.tree = edit.run.tree;
  Strings problems = core::describe(audit.violations);
  append_new(problems, core::describe(audit.conflicts));
  edit.run.audit = {audit.tree, imported.current, audit.ok(), core::Basis::reported,
                    audit.ok() ? "the imported audit passed" : join_some(problems, 3)};
  edit.transaction.save_audit(edit.run.id, audit);
  edit.emit("audit.ended", "", edit.run.audit);
}

void restore(engine::RunEdit& edit, const ImportedRun& imported) {
  for (const ImportedTask& task : imported.tasks) {
    restore_task(edit, task);
  }
  for (const core::Finding& finding : imported.findings) {
    restore_finding(edit, finding);
  }
  for (const core::Approval& approval : imported.approvals) {
    restore_approval(edit, approval);
  }
  if (imported.audit) {
    restore_audit(edit, *imported.audit);
  }
  edit.run.finishing = is_finished(imported);
}

} // namespace

// Records with no identity are known by where they lie. Those with one are not, since a new run may take their place.
std::optional<ImportOutcome> find_earlier(store::Reader& reader, const ImportedRun& imported) {
  Strings names = imported.identities;
  names.push_back((imported.identities.empty() ? "last at " : "nameless at ") + imported.source);
  for (const std::string& name : names) {
    const Strings noted = split(reader.setting(setting_for(name)), ' ');
    if (const auto run = noted.empty() ? std::nullopt : reader.find_run(noted.front())) {
      return ImportOutcome{
          *run, noted.back() == imported.digest
                    ? fmt::format("already imported as {}; nothing was added", run->id)
                    : fmt::format("already imported as {0}, but {1} has changed since; nothing was added. To import "
                                  "it as it is now, first run `agentd delete {0}`",
                                  run->id, imported.source)};
    }
  }
  return std::nullopt;
}

ImportOutcome store_import(engine::Engine& engine, const git::Repository& repository, const ImportedRun& imported,
                           const platform::Environment& environment) {
  // The run may become the default; the same lock makes the second of two racing imports see the first.
  const std::lock_guard one_caller(engine.locks().default_run);
  if (auto earlier = engine.store().read([&](store::Reader& reader) { return find_earlier(reader, imported); })) {
    return std::move(*earlier);
  }
  core::Run run;
  engine::open_run(engine, plan_import(repository, imported, environment), environment, [&](const auto& store_run) {
    engine.store().write([&](store::Transaction& transaction) {
      run = engine.change_run(transaction, store_run(transaction).id,
                              [&](engine::RunEdit& edit) { restore(edit, imported); });
      note_import(transaction, imported, run.id);
      if (!run.has_ended() && engine::open_default_run_id(engine, transaction).empty()) {
        transaction.save_setting(engine::k_default_run_setting, run.id);
      }
    });
  });
  return {run};
}

} // namespace agentd::importers
