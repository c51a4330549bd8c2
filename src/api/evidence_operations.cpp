#include "agentd/api/log_view.hpp"
#include "agentd/api/views.hpp"
#include "agentd/config/reports.hpp"
#include "agentd/core/json.hpp"
#include "agentd/core/rework.hpp"
#include "agentd/delivery/report.hpp"
#include "agentd/engine/acts.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/engine/findings.hpp"
#include "agentd/engine/run_site.hpp"

namespace agentd::api {
namespace {

constexpr std::size_t k_longest_reason = 200;

Json list_attempts(Call& call, store::Reader& reader) {
  const Paging paging(call);
  const std::string run_id = reader.run(call.text("run")).id;
  const auto records =
      reader.tasks(run_id, {.from = static_cast<core::Position>(paging.cursor.value_or(0)), .limit = paging.size + 1});
  Json attempts = Json::array();
  const auto add_attempts = [&](const store::TaskRecord& record) {
    for (const core::Attempt& attempt : reader.attempts(run_id, record.task.id)) {
      attempts.push_back({{"task_id", attempt.task_id},
                          {"number", attempt.number},
                          {"status", attempt.status},
                          {"code", attempt.code},
                          {"reason", head(attempt.reason, k_longest_reason)},
                          {"agent", attempt.agent},
                          {"started_at", attempt.started_at},
                          {"ended_at", attempt.ended_at},
                          {"worked_ms", attempt.worked_ms},
                          {"usage", attempt.usage}});
    }
    return Json();
  };
  Json page = paging.page(records, add_attempts, [](const store::TaskRecord& record) { return record.position + 1; });
  page["items"] = std::move(attempts);
  return page;
}

Json get_task_log(Call& call, store::Reader& reader) {
  const core::Attempt attempt = chosen_attempt(call, reader);
  Json view = log_view(
      call, engine::attempt_folder(call.engine.repository(), {call.text("run"), attempt.task_id, attempt.number}),
      attempt.status == core::AttemptStatus::running);
  view["attempt"] = attempt.number;
  return view;
}

Json get_checks(Call& call, store::Reader& reader) {
  return reader.run(call.text("run")).verification;
}

Json get_checks_log(Call& call, store::Reader& reader) {
  const core::Run run = reader.run(call.text("run"));
  return log_view(call, engine::verification_folder(call.engine.repository(), run.id, run.verification.number),
                  run.verification.status == core::GateStatus::running);
}

Json last_audit(Call& call) {
  Json audit = delivery::make_audit(call.engine, call.text("run"));
  audit["accepted"] = Json::array();
  for (const core::Acceptance& acceptance : call.engine.read_run(call.text("run")).acceptances) {
    audit["accepted"].push_back({{"paths", acceptance.paths}, {"reason", acceptance.reason}});
  }
  return audit;
}

Json get_audit(Call& call) {
  engine::observe_checkout(call.engine, call.text("run"));
  return last_audit(call);
}

Json get_report(Call& call) {
  return delivery::make_report(call.engine, call.text("run"));
}

Json audit_now(Call& call) {
  engine::audit_checkout(call.engine, call.text("run"));
  return last_audit(call);
}

Json accept_paths(Call& call) {
  const Strings paths = engine::accept_changes(call.engine, call.text("run"), call.texts("paths"), call.text("reason"));
  const core::Gate gate = call.engine.read_run(call.text("run")).gates[core::GateId::scope_audit];
  return {
      {"accepted", paths},
      {"gate", gate},
      {"summary", fmt::format("Accepted {}. scope_audit {}: {}", join_some(paths), name_of(gate.status), gate.reason)}};
}

Json list_findings(Call& call, store::Reader& reader) {
  const Paging paging(call);
  const auto findings = reader.findings(reader.run(call.text("run")).id, paging.cursor.value_or(0), paging.size + 1);
  return paging.page(
      findings, [](const core::Finding& finding) { return Json(finding); },
      [](const core::Finding& finding) { return store::number_in(finding.id, 'F'); });
}

void require_worker(const core::RunState& state, const std::string& id) {
  if (const core::Role role = state.tasks[state.tasks.position_of(id)].role; role != core::Role::worker) {
    throw bad_input("invalid_argument",
                    fmt::format("only a Worker can be sent back, and {} has the role {}", id, name_of(role)));
  }
}

Json add_finding(Call& call, store::Transaction& transaction) {
  const auto document = config::Document::parse(call.request.body, "body");
  core::Finding finding;
  call.engine.change_run(transaction, call.text("run"), [&](engine::RunEdit& edit) {
    finding = config::read_finding(config::Field(document), edit.run.place.checkout);
    if (!finding.worker.empty()) {
      require_worker(edit.state, finding.worker);
    }
    finding.source = "owner";
    finding = engine::record_finding(edit, finding, edit.run.tree);
  });
  return finding;
}

Json update_finding(Call& call, store::Transaction& transaction) {
  core::Finding finding;
  call.engine.change_run(transaction, call.text("run"), [&](engine::RunEdit& edit) {
    finding = engine::set_finding_status(edit, call.text("finding"), call.argument("status").get<core::FindingStatus>(),
                                         call.text("reason"));
  });
  return finding;
}

/// For each Worker, what it is to be told about the findings of the call.
std::map<std::string, std::string> notes_for_rework(const Call& call, engine::RunEdit& edit) {
  std::map<std::string, std::string> notes;
  Strings ids;
  append_new(ids, call.texts("findings"));
  for (const std::string& id : ids) {
    const core::Finding finding = edit.transaction.finding(edit.run.id, id);
    const std::string worker = finding.worker.empty() ? call.text("worker") : finding.worker;
    if (finding.status != core::FindingStatus::open) {
      throw conflict("finding_closed", fmt::format("{} is {}; reopen it first", id, name_of(finding.status)));
    }
    if (worker.empty()) {
      throw bad_input("no_worker", fmt::format(R"(no Worker is known for {}; name one in "worker")", id));
    }
    require_worker(edit.state, worker);
    notes[worker] += core::request_to_fix(finding);
  }
  if (notes.empty()) {
    throw bad_input("invalid_argument", R"("findings" must name at least one finding)");
  }
  return notes;
}

Json request_rework(Call& call, store::Transaction& transaction) {
  Strings workers;
  call.engine.change_run(transaction, call.text("run"), [&](engine::RunEdit& edit) {
    for (const auto& [worker, note] : notes_for_rework(call, edit)) {
      engine::perform(call.engine, edit,
                      {engine::ActKind::retry_task, worker, std::string(trim(note + call.text("note")))});
      workers.push_back(worker);
    }
    call.hand_environment_to(edit);
  });
  return {{"workers", workers}};
}

} // namespace

std::vector<Operation> evidence_operations() {
  return {
      {.name = "list_attempts",
       .summary = "Every attempt in brief, task by task. `limit` counts tasks.",
       .route = "GET /runs/{run}/attempts",
       .parameters = with_paging({run_parameter()}),
       .reply = "Attempt[]",
       .takes_chats = true,
       .handler = list_attempts},
      {.name = "get_task_log",
       .summary = "Part of an attempt's output: setup, agent and checks.",
       .route = "GET /runs/{run}/tasks/{task}/log",
       .parameters = with_log_range({run_parameter(), task_parameter(), attempt_parameter()}),
       .reply = "Log",
       .text = "text",
       .takes_chats = true,
       .handler = get_task_log},
      {.name = "get_checks",
       .summary = "The run's latest checks, and the tree that they ran on.",
       .route = "GET /runs/{run}/checks",
       .parameters = {run_parameter()},
       .reply = "Verification",
       .handler = get_checks},
      {.name = "get_checks_log",
       .summary = "Part of the output of the run's latest checks.",
       .route = "GET /runs/{run}/log",
       .parameters = with_log_range({run_parameter()}),
       .reply = "Log",
       .text = "text",
       .handler = get_checks_log},
      {.name = "get_audit",
       .summary = "Changed files by owner, and the violations that stand or were caught.",
       .route = "GET /runs/{run}/audit",
       .parameters = {run_parameter()},
       .reply = "Audit",
       .handler = get_audit},
      {.name = "audit_now",
       .summary = "Audit a checkout run's present files. A branch run is audited attempt by attempt.",
       .route = "POST /runs/{run}/audit",
       .parameters = {run_parameter()},
       .reply = "Audit",
       .handler = audit_now},
      {.name = "accept_paths",
       .summary = "Accept changes in a checkout run that no Worker owns, such as the owner's own edits.",
       .route = "POST /runs/{run}/accept",
       .parameters = {run_parameter(),
                      {"paths", Type::texts, "Paths or patterns.", true},
                      {"reason", Type::text, "Say why.", true}},
       .handler = accept_paths},
      {.name = "get_report",
       .summary = "The final report: changed files, checks, findings, waivers and risks.",
       .route = "GET /runs/{run}/report",
       .parameters = {run_parameter()},
       .reply = "Report",
       .text = "markdown",
       .handler = get_report},
      {.name = "list_findings",
       .summary = "A run's findings, oldest first.",
       .route = "GET /runs/{run}/findings",
       .parameters = with_paging({run_parameter()}),
       .reply = "Finding[]",
       .cached = true,
       .handler = list_findings},
      {.name = "add_finding",
       .summary = "Raise a finding. An open P0 or P1 holds delivery.",
       .route = "POST /runs/{run}/findings",
       .parameters = {run_parameter()},
       .body = "NewFinding",
       .reply = "Finding",
       .status = 201,
       .handler = add_finding},
      {.name = "update_finding",
       .summary = "Resolve, dismiss or reopen a finding.",
       .route = "PATCH /runs/{run}/findings/{finding}",
       .parameters = {run_parameter(),
                      {"finding", Type::text, "The finding's id, such as F1.", true},
                      {"status", Type::text, "", true, names_of<core::FindingStatus>()},
                      {"reason", Type::text, "Needed to dismiss one."}},
       .reply = "Finding",
       .handler = update_finding},
      {.name = "request_rework",
       .summary = "Send the Workers of some open findings back once, whatever the severity. The findings stay open.",
       .route = "POST /runs/{run}/rework",
       .parameters = {run_parameter(),
                      {"findings", Type::texts, "Their ids, such as F1.", true},
                      {"worker", Type::text, "For the findings that name none."},
                      {"note", Type::text, "Told to each Worker besides."}},
       .reply = "Rework",
       .handler = request_rework},
  };
}

} // namespace agentd::api
