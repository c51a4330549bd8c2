#include "agentd/api/tool_support.hpp"
#include "agentd/config/cards.hpp"
#include "agentd/core/json.hpp"
#include "agentd/engine/approvals.hpp"
#include "agentd/engine/exports.hpp"
#include "agentd/engine/plan_approval.hpp"

namespace agentd::api {
namespace {

using core::ApprovalKind;
using core::ApprovalStatus;

constexpr std::size_t k_approvals_bytes = 9000;

std::string export_approval(const Call& call, const core::Approval& approval) {
  return engine::export_file(call.engine.repository(), approval.run_id, "approvals/" + approval.id + ".json",
                             dump_json(approval, 2));
}

Strings patterns_in(const Call& call, const std::string& name) {
  const auto document = config::Document::of(call.argument(name), name);
  return config::read_paths(config::Field(document));
}

Json request(Call& call, core::Approval approval) {
  const std::string run_id = run_of(call);
  approval.reason = call.text("reason");
  call.engine.change_run(run_id, [&](engine::RunEdit& edit) {
    approval.task_id = task_of(call, edit.transaction, call.text("task_id")).task.id;
    approval = engine::request_approval(edit, approval);
  });
  // A main agent decides for itself, so it must not be kept waiting.
  const Millis patience = std::min(k_tool_wait, Millis(call.integer("wait", 0)));
  call.wait_until(patience, "waiting for a decision on " + approval.id, [&](store::Reader& reader) {
    return (approval = engine::find_approval(reader, run_id, approval.id)).status != ApprovalStatus::pending;
  });
  Json reply = {{"ok", true},
                {"run_id", run_id},
                {"request_id", approval.id},
                {"status", approval.status},
                {"path", export_approval(call, approval)}};
  if (approval.status != ApprovalStatus::pending) {
    reply.update({{"approved_scope", approval.approved_scope}, {"note", approval.decision_note}});
  } else if (is_launched(call)) {
    reply["next"] = "Nobody has decided yet. Ask again with `wait`, or do what you can and report blocked: you are "
                    "started again if it is approved.";
  } else {
    reply["next"] = fmt::format("Do not go ahead until it is approved, by {} or by the owner.",
                                approval.kind == ApprovalKind::skill ? "approve_skill_use" : "approve_scope");
  }
  return reply;
}

Json request_skill_use(Call& call) {
  return request(call, {.kind = ApprovalKind::skill,
                        .requested_skill = call.text("requested_skill"),
                        .scope = call.texts("scope"),
                        .risk = call.text("risk")});
}

Json request_scope(Call& call) {
  const Strings paths = patterns_in(call, "paths");
  if (paths.empty()) {
    throw bad_input("invalid_argument", "\"paths\" must name at least one path");
  }
  return request(call, {.kind = ApprovalKind::scope, .scope = paths});
}

core::Approval decide(Call& call, store::Transaction& transaction, const std::string& run_id, const std::string& id,
                      bool approved) {
  core::Approval approval = engine::find_approval(transaction, run_id, id);
  const Strings scope =
      approval.kind == ApprovalKind::scope ? patterns_in(call, "approved_scope") : call.texts("approved_scope");
  const auto budget = config::Document::of(call.argument("budget"), "budget");
  call.engine.change_run(transaction, run_id, [&](engine::RunEdit& edit) {
    require_control(call, edit.run, "decide its requests");
    approval = engine::decide_approval(edit, id,
                                       {approved, name_of(call.request.caller.principal), call.text("note"), scope,
                                        call.flag("expires_after_task", true), call.text("worker"),
                                        config::read_budget(config::Field(budget), {}), call.texts("answers")});
  });
  return approval;
}

template <ApprovalKind kind>
Json decide_by_tool(Call& call, store::Transaction& transaction) {
  const std::string run_id = run_of(call, transaction);
  const core::Approval asked = engine::find_approval(transaction, run_id, call.text("request_id"));
  if (asked.is_for_owner()) {
    throw forbidden(fmt::format("only the owner decides {}, with `agentd approve` or in the panel", asked.id));
  }
  if (asked.kind != kind) {
    throw bad_input("invalid_argument",
                    fmt::format("{} is a {} request; decide it with {}", asked.id, name_of(asked.kind),
                                asked.kind == ApprovalKind::skill ? "approve_skill_use" : "approve_scope"));
  }
  const core::Approval approval = decide(call, transaction, run_id, call.text("request_id"), call.flag("approved"));
  return {{"ok", true},
          {"request_id", approval.id},
          {"approved", call.flag("approved")},
          {"approved_scope", approval.approved_scope},
          {"path", export_approval(call, approval)}};
}

template <bool approved>
Json decide_by_route(Call& call, store::Transaction& transaction) {
  core::Approval approval =
      engine::find_approval(transaction, transaction.run(call.text("run")).id, call.text("approval"));
  if (call.has("plan")) {
    const auto edited = config::Document::of(call.argument("plan"), "plan");
    approval = engine::with_edited_plan(call.engine, transaction, approval, config::Field(edited));
  }
  if (call.flag("dry_run")) {
    return engine::approval_view(approval);
  }
  if (call.has("plan")) {
    transaction.save_approval(approval);
  }
  approval = decide(call, transaction, approval.run_id, approval.id, approved);
  export_approval(call, approval);
  return engine::approval_view(approval);
}

Json list_pending_approvals(Call& call, store::Reader& reader) {
  return Paging(call).page_of_whole(reader.pending_approvals(), engine::approval_view);
}
Json list_run_approvals(Call& call, store::Reader& reader) {
  return Paging(call).page_of_whole(reader.approvals(reader.run(call.text("run")).id), engine::approval_view);
}

Json list_approvals(Call& call, store::Reader& reader) {
  std::vector<core::Approval> approvals = reader.approvals(run_if_any(call, reader));
  std::ranges::stable_sort(approvals, {}, &core::Approval::status);
  return {{"ok", true}, {"total", approvals.size()}, {"approvals", fit(approvals, k_approvals_bytes)}};
}

Json read_approvals(Call& call, store::Reader& reader) {
  const std::string run_id = run_if_any(call, reader);
  if (run_id.empty()) {
    return absent_resource();
  }
  Json view = folder_resource(run_id, "approvals");
  for (const core::Approval& approval : reader.approvals(run_id)) {
    view["entries"].push_back(fs::path(export_approval(call, approval)).filename().string());
  }
  return view;
}

} // namespace

std::vector<Operation> approval_operations() {
  const Parameter approval = {"approval", Type::text, "The request's id, such as S001.", true};
  const Parameter note = {"note"};
  const Parameter approved_scope = {"approved_scope", Type::texts, "By default all."};
  const Parameter expires = {"expires_after_task", Type::boolean,
                             "False lets the run's other tasks use the skill too."};
  const Parameter reason = {"reason", Type::text, "", true};
  const Parameter wait = {"wait", Type::duration, "Seconds to wait for a decision, up to 40."};
  const Parameter request_id = {"request_id", Type::text, "", true};
  const Parameter approved = {"approved", Type::boolean, "", true};
  std::vector<Operation> all = as_tools({
      {.name = "request_skill_use",
       .summary = "Ask to use a skill that the card does not list. A skill never widens paths, commands or role.",
       .callers = all_agents(),
       .parameters = {own_task_parameter(),
                      {"requested_skill", Type::text, "", true},
                      reason,
                      {"scope", Type::texts},
                      {"risk"},
                      wait},
       .repeatable = true,
       .waits = true,
       .handler = request_skill_use},
      {.name = "request_scope",
       .summary = "Ask to add paths to a Worker's allowed_paths, before changing them.",
       .callers = all_agents(),
       .roles = {core::Role::worker},
       .parameters = {own_task_parameter(), {"paths", Type::texts, "", true}, reason, wait},
       .repeatable = true,
       .waits = true,
       .handler = request_scope},
      {.name = "approve_skill_use",
       .summary = "Approve or deny a skill request, once.",
       .callers = main_agents(),
       .parameters = {request_id, approved, approved_scope, expires, note},
       .handler = decide_by_tool<ApprovalKind::skill>},
      {.name = "approve_scope",
       .summary = "Approve or deny a scope request, once. Approval widens the card.",
       .callers = main_agents(),
       .parameters = {request_id, approved, approved_scope, note},
       .handler = decide_by_tool<ApprovalKind::scope>},
      {.name = "list_approvals",
       .summary = "The run's skill and scope requests, pending ones first.",
       .callers = main_agents(),
       .read_only = true,
       .handler = list_approvals},
      {.name = "approvals",
       .summary = "The default run's requests, as files.",
       .uri = "multi-agent://approvals",
       .callers = main_agents(),
       .read_only = true,
       .handler = read_approvals},
  });
  all.insert(
      all.end(),
      {
          {.name = "list_pending_approvals",
           .summary = "What waits for a decision, in every run that has not ended.",
           .route = "GET /approvals",
           .parameters = with_paging({}),
           .reply = "Approval[]",
           .handler = list_pending_approvals},
          {.name = "list_run_approvals",
           .summary = "A run's requests, decided or not.",
           .route = "GET /runs/{run}/approvals",
           .parameters = with_paging({run_parameter()}),
           .reply = "Approval[]",
           .takes_chats = true,
           .handler = list_run_approvals},
          {.name = "approve",
           .summary = "Approve a request.",
           .route = "POST /runs/{run}/approvals/{approval}/approve",
           .parameters = {run_parameter(),
                          approval,
                          approved_scope,
                          expires,
                          note,
                          {"worker", Type::text, "The Worker to send back, if the request has several `choices`."},
                          {"budget", Type::object,
                           "The new limits, such as {\"cost\": 10}, in place of those proposed."},
                          {"answers", Type::texts, "For questions: one for each, in their order."},
                          {"plan", Type::object, "For a plan: your edit of it, which takes its place."},
                          {"dry_run", Type::boolean, "Only check `plan`, and return the request as it would be."}},
           .reply = "Approval",
           .takes_chats = true,
           .handler = decide_by_route<true>},
          {.name = "deny",
           .summary = "Deny a request. For a plan, a note is feedback for the next one, and without a note the run is "
                      "cancelled.",
           .route = "POST /runs/{run}/approvals/{approval}/deny",
           .parameters = {run_parameter(), approval, note},
           .reply = "Approval",
           .takes_chats = true,
           .handler = decide_by_route<false>},
      });
  return all;
}

} // namespace agentd::api
