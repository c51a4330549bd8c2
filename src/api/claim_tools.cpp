#include "agentd/api/tool_support.hpp"
#include "agentd/config/reports.hpp"
#include "agentd/core/claims.hpp"
#include "agentd/core/json.hpp"
#include "agentd/core/report_rules.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/engine/acts.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/engine/exports.hpp"

namespace agentd::api {
namespace {

using core::TaskStatus;
using engine::Claimant;
using engine::Hold;

constexpr std::int64_t k_most_worktrees_planned = 50;

Claimant tool_claimant_of(const Call& call, const std::string& task_id) {
  return call.read([&](store::Reader& reader) {
    const std::string run_id = run_of(call, reader);
    if (const auto record = reader.find_task(run_id, task_id); record && record->task.status == TaskStatus::failed) {
      require_control(call, reader.run(run_id), "retry a task that has failed");
    }
    return Claimant{run_id, task_id, call.text("lease"), call.request.caller.holder};
  });
}

/// Waits until the engine has done its part of the attempt, or the call must answer.
core::Attempt await_engine(Call& call, const engine::AttemptKey& key) {
  call.wait_until(k_tool_wait, "agentd is working on " + key.task_id, [&](store::Reader& reader) {
    const core::Task task = reader.task(key.run_id, key.task_id).task;
    return !task.in_hand || task.attempts != key.number;
  });
  return call.read([&](store::Reader& reader) { return reader.attempt(key.run_id, key.task_id, key.number); });
}

/// An outside agent's report, turned to "blocked" if it cannot be believed.
core::ResultReport read_claimed_result(Json result, const core::Card& card, const fs::path& folder) {
  const std::string status = result["status"].is_null() || result["status"].is_string() ? text_member(result, "status")
                                                                                        : dump_json(result["status"]);
  const bool known = trim(status).empty() || from_name<core::ReportStatus>(status);
  if (!known) {
    result.erase("status");
  }
  const auto document = config::Document::of(result, "result");
  core::ResultReport report = config::read_result(config::Field(document), folder);
  std::error_code ignored;
  const bool in_right_folder =
      report.workspace_observed.empty() || fs::equivalent(folder / report.workspace_observed, folder, ignored);
  report.objection =
      known ? core::objection_to(card, report, in_right_folder)
            : fmt::format("invalid_status_token: \"{}\" is not completed, blocked or failed; record the result again",
                          head(status, 40));
  report.status = report.objection.empty() ? report.status : core::ReportStatus::blocked;
  return report;
}

Json claim_task(Call& call) {
  return claim_and_describe(call, tool_claimant_of(call, call.text("task_id")),
                            call.flag("worktree") ? Hold::lease_in_worktree : Hold::lease);
}

Json record_own_result(Call& call, const config::Field& field) {
  const engine::AttemptKey& own = call.request.caller.attempt;
  call.engine.store().write([&](store::Transaction& transaction) {
    const core::Card card = task_of(call, transaction, field["task_id"].text()).card;
    core::Attempt attempt = own_attempt(call, transaction);
    const core::ResultReport& report = attempt.result.emplace(config::read_result(field, attempt.worktree));
    if (const std::string contradiction = core::contradiction_in(card, report); !contradiction.empty()) {
      throw bad_input(core::code_of(contradiction), contradiction);
    }
    transaction.save_attempt(own.run_id, attempt);
    transaction.emit("result.recorded", own.run_id, own.task_id, {{"attempt", own.number}, {"status", report.status}});
  });
  return {{"ok", true}, {"task_id", own.task_id}, {"next", "End your turn. agentd then audits and checks your work."}};
}

Json set_status(Call& call, const Claimant& claimant, TaskStatus status, const std::string& note) {
  const core::Task task =
      call.read([&](store::Reader& reader) { return reader.task(claimant.run_id, claimant.task_id).task; });
  if (status == TaskStatus::pending || status == TaskStatus::cancelled) {
    call.engine.change_run(claimant.run_id, [&](engine::RunEdit& edit) {
      const core::Position position = edit.state.tasks.position_of(task.id);
      if (!claimant.lease.empty()) {
        core::require_holder(edit.state.tasks[position], claimant.lease, claimant.holder);
      }
      if (status == TaskStatus::cancelled || task.launched || task.status != TaskStatus::running) {
        require_control(call, edit.run, "cancel or retry its tasks");
      }
      engine::perform(call.engine, edit,
                      status == TaskStatus::pending
                          ? engine::Act{engine::ActKind::give_back, task.id, note}
                          : engine::Act{engine::ActKind::cancel_task, task.id,
                                        "cancelled by a main agent" + (note.empty() ? "" : ": " + note)});
    });
    if (task.status == TaskStatus::running) {
      await_engine(call, {claimant.run_id, task.id, task.attempts});
    }
  } else if (status == TaskStatus::running && task.status != status) {
    engine::claim(call.engine, claimant, Hold::mark);
  } else if (task.status != status) {
    await_engine(
        call, engine::submit_result(call.engine, claimant, [&](const core::Card& /*card*/, const fs::path& /*folder*/) {
          return core::ResultReport{.status = status == TaskStatus::failed ? core::ReportStatus::failed
                                                                           : core::ReportStatus::blocked,
                                    .summary = note,
                                    .objection = status == TaskStatus::completed
                                                     ? "missing_result_report_json: only record_result completes a task"
                                                     : ""};
        }));
  }
  engine::observe_checkout(call.engine, claimant.run_id);
  return call.read([&](store::Reader& reader) { return state_view(reader, claimant.run_id, task.id); });
}

Json update_task_status(Call& call) {
  const Claimant claimant = tool_claimant_of(call, call.text("task_id"));
  return {{"ok", true},
          {"updated", claimant.task_id},
          {"status", set_status(call, claimant, call.argument("status"), call.text("note"))}};
}

Json record_result(Call& call) {
  const auto document = config::Document::of(call.argument("result"), "result");
  const config::Field field(document);
  if (is_launched(call)) {
    return record_own_result(call, field);
  }
  const std::string task_id =
      call.read([&](store::Reader& reader) { return task_of(call, reader, field["task_id"].text()).task.id; });
  Claimant claimant = tool_claimant_of(call, task_id);
  claimant.lease = field["lease"].text(claimant.lease);
  const auto status = from_name<TaskStatus>(text_member(field.json(), "status"));
  if (status == TaskStatus::pending || status == TaskStatus::running) {
    return {{"ok", true},
            {"task_id", task_id},
            {"result_json", nullptr},
            {"result_markdown", nullptr},
            {"sync", set_status(call, claimant, TaskStatus::running, "")},
            {"next", "Record the result once the work has ended."}};
  }
  return submit_and_describe(call, claimant, call.argument("result"));
}

Json record_touched_paths(Call& call, store::Transaction& transaction) {
  const store::TaskRecord record = task_of(call, transaction, call.text("task_id"));
  const core::Task& task = record.task;
  if (task.role != core::Role::worker) {
    throw forbidden(
        fmt::format("{} is read-only: undo its edits, or have the Worker that owns the files report them", task.id));
  }
  const std::string run_id = run_of(call, transaction);
  const std::string worktree =
      task.status == TaskStatus::running ? transaction.attempt(run_id, task.id, task.attempts).worktree : "";
  const auto document = config::Document::of(call.argument("files_changed"), "files_changed");
  Strings paths;
  call.engine.change_run(transaction, run_id, [&](engine::RunEdit& edit) {
    core::require_open(edit.run);
    paths = config::read_reported_paths(config::Field(document), worktree.empty() ? edit.run.place.checkout : worktree);
    // In a worktree git sees for itself who changed what.
    if (edit.run.in_checkout() && worktree.empty()) {
      if (call.flag("replace")) {
        transaction.forget_reported_paths(run_id, task.id);
      }
      transaction.save_authorship(run_id, task.id, paths, core::Basis::reported);
      edit.run.audit.current = false;
      edit.emit("paths.reported", task.id, {{"count", paths.size()}});
    }
  });
  Strings merged = transaction.paths_by(run_id, task.id);
  append_new(merged, paths);
  return {{"ok", true}, {"task_id", task.id}, {"files_changed", merged}};
}

Json plan_worktrees(Call& call) {
  const core::Run run = call.engine.read_run(run_of(call));
  const auto workers = call.read([&](store::Reader& reader) {
    return reader.tasks(run.id, {.role = core::Role::worker, .limit = k_most_worktrees_planned});
  });
  Json reply = {{"ok", true},
                {"action", "plan"},
                {"run_id", run.id},
                {"repo_root", run.place.checkout},
                {"worktrees_root", run.place.worktrees},
                {"plans", Json::array()}};
  std::vector<engine::AttemptKey> claimed;
  for (const auto& [position, ready, task, card] : workers) {
    const int attempt = task.attempts + (task.status == TaskStatus::running ? 0 : 1);
    Json& plan =
        reply["plans"].emplace_back(Json{{"task_id", task.id},
                                         {"session_name", card.session_name},
                                         {"role", task.role},
                                         {"branch", nullptr},
                                         {"allowed_paths", card.allowed_paths},
                                         {"worktree_path", engine::attempt_worktree(run, task.id, attempt).string()}});
    try {
      if (call.flag("create") && task.status == TaskStatus::pending && !task.launched) {
        claimed.push_back(engine::claim(call.engine, tool_claimant_of(call, task.id), Hold::lease_in_worktree));
      }
    } catch (const Error& refusal) {
      plan["not_created"] = refusal.what();
    }
  }
  reply["worker_count"] = workers.size();
  if (call.flag("create")) {
    call.wait_until(k_tool_wait, "preparing worktrees", [&](store::Reader& reader) {
      reply["created"] = Json::array();
      for (const engine::AttemptKey& key : claimed) {
        const core::Task task = reader.task(run.id, key.task_id).task;
        reply["created"].push_back({{"task_id", task.id},
                                    {"lease", task.lease},
                                    {"ready", task.phase == core::Phase::working},
                                    {"reason", task.reason},
                                    {"worktree_path", engine::attempt_worktree(run, task.id, key.number).string()}});
      }
      return std::ranges::none_of(claimed,
                                  [&](const auto& key) { return reader.task(run.id, key.task_id).task.in_hand; });
    });
  }
  return reply;
}

} // namespace

Json claim_and_describe(Call& call, const Claimant& claimant, Hold hold) {
  const engine::AttemptKey key = engine::claim(call.engine, claimant, hold);
  const core::Attempt attempt = await_engine(call, key);
  if (attempt.status != core::AttemptStatus::running) {
    throw conflict(attempt.code, fmt::format("the claim on {} has ended: {}", key.task_id, attempt.reason));
  }
  return call.read([&](store::Reader& reader) -> Json {
    const core::Run run = reader.run(key.run_id);
    const store::TaskRecord record = reader.task(key.run_id, key.task_id);
    Json reply = {{"ok", true},
                  {"run_id", run.id},
                  {"task_id", key.task_id},
                  {"attempt", key.number},
                  {"lease", record.task.lease}};
    if (claimant.holder.empty()) {
      reply["lease_seconds"] = core::timeout_ms(record.card, run.settings) / 1000;
    }
    if (record.task.phase == core::Phase::preparing) {
      reply.update({{"ready", false}, {"next", "Its worktree is still being set up. Claim it again with this lease."}});
    } else {
      reply.update({{"ready", true},
                    {"folder", attempt.worktree.empty() ? run.place.checkout : attempt.worktree},
                    {"worktree", !attempt.worktree.empty()},
                    {"task_card", card_text(reader, run, record)},
                    {"next", "Do the task in that folder, then record its result with this lease."}});
    }
    return reply;
  });
}

Json submit_and_describe(Call& call, const Claimant& claimant, const Json& result) {
  const engine::AttemptKey key =
      engine::submit_result(call.engine, claimant, [&](const core::Card& card, const fs::path& folder) {
        return read_claimed_result(result, card, folder);
      });
  const core::Attempt attempt = await_engine(call, key);
  Json sync = call.read([&](store::Reader& reader) { return state_view(reader, key.run_id, key.task_id); });
  const bool judged = attempt.status != core::AttemptStatus::running;
  const core::Check* failure = core::first_failure(attempt.checks);
  Json reply = {{"ok", true},
                {"run_id", key.run_id},
                {"task_id", key.task_id},
                {"status", sync["tasks"][key.task_id]["status"]},
                {"accepted", judged ? Json(attempt.status == core::AttemptStatus::completed) : Json()},
                {"reason", judged ? attempt.reason : "its checks are still running; follow them with wait_for_events"},
                {"result_json", engine::result_path(key, "json")},
                {"result_markdown", engine::result_path(key, "md")}};
  if (judged && attempt.status != core::AttemptStatus::completed) {
    reply["next"] =
        "The claim has ended, and no work is lost. To go on, call claim_task again and then record a new result.";
  }
  if (failure != nullptr) {
    reply["output"] = failure->output;
  }
  reply["sync"] = std::move(sync);
  return reply;
}

std::vector<Operation> claim_tools() {
  const Parameter lease = {.name = "lease", .main_only = true};
  return as_tools({
      {.name = "claim_task",
       .summary = "Take a ready task. Returns its folder, card and a lease, held while you are connected (else "
                  "lease_seconds; claim with it to renew).",
       .callers = main_agents(),
       .parameters = {{"task_id", Type::text, "Default: the first ready."},
                      {"worktree", Type::boolean, "Use a private copy, which is applied back."},
                      lease},
       .waits = true,
       .takes_lease = true,
       .handler = claim_task},
      {.name = "update_task_status",
       .summary = "Set a task's status; pending frees or redoes it. Only record_result completes one.",
       .callers = main_agents(),
       .parameters = {{"task_id", Type::text, "", true},
                      {"status", Type::text, "", true, names_of<TaskStatus>()},
                      {"note"},
                      lease},
       .waits = true,
       .handler = update_task_status},
      {.name = "record_result",
       .summary =
           "Report a task with a summary, files_read and files_changed. Completion needs evidence and no failed check.",
       .callers = all_agents(),
       .roles = {core::Role::explorer, core::Role::worker, core::Role::reviewer, core::Role::verifier},
       .parameters = {{.name = "result", .type = Type::object, .required = true, .schema = "ResultReport"}, lease},
       .waits = true,
       .handler = record_result},
      {.name = "record_touched_paths",
       .summary = "Add to the files that a Worker reports as changed.",
       .callers = all_agents(),
       .roles = {core::Role::worker},
       .parameters = {own_task_parameter(),
                      {"files_changed", Type::texts, "", true},
                      {.name = "replace",
                       .type = Type::boolean,
                       .description = "Drop those reported before.",
                       .main_only = true}},
       .repeatable = true,
       .handler = record_touched_paths},
      {.name = "plan_worktrees",
       .summary = "List the Workers' worktrees. With create, claim the ready ones.",
       .callers = main_agents(),
       .parameters = {{"create", Type::boolean}},
       .waits = true,
       .takes_lease = true,
       .handler = plan_worktrees},
  });
}

} // namespace agentd::api
