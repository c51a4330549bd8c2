#include "agentd/api/tool_support.hpp"
#include "agentd/core/json.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/delivery/report.hpp"
#include "agentd/engine/acts.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/engine/default_run.hpp"
#include "agentd/engine/exports.hpp"

namespace agentd::api {
namespace {

using core::GateId;

constexpr std::size_t k_list_bytes = 6000;
constexpr std::size_t k_report_bytes = 16000;
constexpr std::int64_t k_most_events = 100;
constexpr std::int64_t k_tasks_in_resource = 100;

Millis patience(const Call& call, Millis usual) {
  return std::min(k_tool_wait, Millis(call.integer("timeout", usual.count())));
}

Json start_run_tool(Call& call) {
  const platform::Environment environment = call.environment();
  const git::Repository repository = call.repository(checkout_of(call), environment);
  Json file = call.request.arguments;
  file.erase("run_id");

  file["workspace"] =
      call.flag("branch", call.has("base")) || call.text("workspace") == "branch" ? "branch" : "checkout";
  file.erase("branch");
  file.emplace("agent", core::k_no_agent);
  if (!file.contains("modules") && !file.contains("reviewers") && !file.contains("mode")) {
    file.emplace("tasks", Json::array());
  }
  file.erase("verify");
  engine::RunPlan plan = engine::plan_run(repository, config::Document::of(file), "", environment);
  // An agent may add checks, but not shed the project's own.
  append_new(plan.run.settings.verify, call.texts("verify"));

  const auto earlier = call.read([](store::Reader& reader) { return reader.find_run(engine::default_run_id(reader)); });
  const core::Run run = engine::open_as_default(call.engine, std::move(plan), environment);
  Json tasks = Json::array();
  for (const store::TaskRecord& record :
       call.read([&](store::Reader& reader) { return reader.tasks(run.id, {.limit = k_default_page}); })) {
    tasks.push_back(task_view(record));
  }
  return {{"ok", true},
          {"run_id", run.id},
          {"status", run.status},
          {"workspace", run.workspace},
          {"branch", run.branch()},
          {"verify", run.settings.verify},
          {"warnings", run.warnings},
          {"cancelled_run", earlier && earlier->in_checkout() && !earlier->has_ended() ? Json(earlier->id) : Json()},
          {"counts", run.counts},
          {"tasks", fit(tasks, k_list_bytes)}};
}

Json cancel_run_tool(Call& call, store::Transaction& transaction) {
  const core::Run run = call.engine.change_run(transaction, run_of(call, transaction), [&](engine::RunEdit& edit) {
    require_control(call, edit.run, "cancel it");
    engine::perform(call.engine, edit, {.kind = engine::ActKind::cancel_run, .text = "cancelled by a main agent"});
  });
  return {{"ok", true}, {"run_id", run.id}, {"status", run.status}};
}

Json wait_for_events(Call& call) {
  const std::string run_id = run_of(call);
  const std::int64_t newest = call.engine.store().last_seq();
  const std::int64_t after = std::min(call.integer("after", newest), newest);
  std::vector<store::Event> found;
  core::Run run;
  call.wait_until(patience(call, k_tool_wait), "waiting for events", [&](store::Reader& reader) {
    found = reader.events(after, run_id, k_most_events);
    run = reader.run(run_id);
    return !found.empty() || run.has_ended();
  });
  Json events = Json::array();
  for (const store::Event& event : found) {
    Json& item = events.emplace_back(Json::parse(event.json));
    if (event.json.size() > k_list_bytes / 4) {
      item["data"] = {{"status", member(item["data"], "status")}, {"shortened", true}};
    }
  }
  events = fit(std::move(events), k_list_bytes);
  const std::int64_t cursor = events.empty() ? after : events.back()["seq"].get<std::int64_t>();
  return {{"ok", true},           {"run_id", run_id},     {"events", events},    {"cursor", cursor},
          {"status", run.status}, {"reason", run.reason}, {"counts", run.counts}};
}

Json run_checks(Call& call) {
  const std::string run_id = run_of(call);
  const std::int64_t handle =
      call.has("handle") ? call.integer("handle", 0) : engine::request_checks(call.engine, run_id);
  if (handle > call.engine.read_run(run_id).verification.number + 1) {
    throw bad_input("unknown_handle", "there is no such handle; call run_checks without one");
  }
  const bool done = call.wait_until(patience(call, k_tool_wait), "the checks are running", [&](store::Reader& reader) {
    const core::Run run = reader.run(run_id);
    return run.verification.status != core::GateStatus::running && (!run.checks_requested || run.cancelling);
  });
  if (!done) {
    return {{"ok", true},
            {"run_id", run_id},
            {"status", "running"},
            {"handle", handle},
            {"next", "Call run_checks again with this handle."}};
  }
  const core::Run run = engine::observe_checkout(call.engine, run_id);
  const core::Verification& verification = run.verification;
  Json reply = {{"ok", verification.status == core::GateStatus::passed && verification.tree == run.tree},
                {"run_id", run_id},
                {"status", verification.status},
                {"handle", handle},
                {"checks", verification.checks},
                {"gate", run.gates[GateId::verify]}};
  if (const core::Check* failure = core::first_failure(verification.checks)) {
    reply["error"] = failure->describe() + "; fix that, then call run_checks again";
  } else if (verification.tree != run.tree) {
    const Strings changed = core::paths_of(engine::RunSite(call.engine, run).shadow.diff(verification.tree, run.tree));
    reply["error"] =
        fmt::format("{} changed since the checks began, so they say nothing of the present files. If the checks "
                    "made those, delete them; otherwise call run_checks again",
                    join_some(changed));
  } else if (verification.status != core::GateStatus::passed) {
    reply["error"] = "the checks did not run to their end on these files; call run_checks again";
  }
  return reply;
}

/// Adds the members that say more than `detail` for some kinds of item.
Json audit_items(Json items) {
  for (Json& item : items) {
    if (item["reason"] == "undeclared_tool_used") {
      item["tool"] = item["detail"];
    } else if (item["reason"] == "Multiple Workers reported same changed file") {
      item["tasks"] = split(replace_all(text_member(item, "detail"), ", ", ","), ',');
    } else if (item["reason"] == "Non-Worker reported changed files") {
      item["files"].push_back(item["path"]);
    }
  }
  return fit(std::move(items), k_list_bytes);
}

Json audit_scope(Call& call) {
  const std::string run_id = run_of(call);
  engine::audit_checkout(call.engine, run_id);
  const Json audit = delivery::make_audit(call.engine, run_id);
  const auto workers =
      call.read([&](store::Reader& reader) { return reader.tasks(run_id, {.role = core::Role::worker}); });
  const std::string path =
      engine::export_file(call.engine.repository(), run_id, "latest-audit.json", dump_json(audit, 2));
  Json reply = {{"ok", audit["ok"]},         {"run_id", run_id},
                {"gate", audit["gate"]},     {"audit_path", path},
                {"latest_audit_path", path}, {"main_next_steps", next_steps(call.engine.read_run(run_id))}};
  reply["gate"].update({{"id", "scope_audit"}, {"blocks", audit["ok"] == true ? Json() : Json("final_delivery")}});
  reply["summary"] = {
      {"workers", workers.size()},
      {"results_found", std::ranges::count_if(workers, [](const auto& worker) { return worker.task.attempts > 0; })},
      {"global_changed_files", audit["changed_files"].size()}};
  for (const char* list : {"violations", "conflicts", "warnings"}) {
    reply[list] = audit_items(audit[list]);
    reply["summary"][list] = audit[list].size();
  }
  return reply;
}

Json generate_final_report(Call& call) {
  const std::string run_id = run_of(call);
  const core::Run run = engine::finish_run(call.engine, run_id);
  const Json full = delivery::make_report(call.engine, run_id);
  const Json state = call.read([&](store::Reader& reader) { return state_view(reader, run_id); });
  Json report = Json::object();
  if (call.flag("include_tasks", true)) {
    report.update({{"tasks", state["tasks"]}, {"gates", state["gates"]}});
  }
  if (call.flag("include_findings", true)) {
    report["findings"] = fit(full["findings"], k_list_bytes);
  }
  if (call.flag("include_validation", true)) {
    report.update({{"preflight_issues", state["preflight_issues"]}, {"latest_audit", state["latest_audit"]}});
  }
  const std::string markdown = full["markdown"];
  return {{"ok", true},
          {"run_id", run_id},
          {"status", run.status},
          {"delivered", run.status == core::RunStatus::completed},
          {"summary_text", head(markdown, k_report_bytes)},
          {"summary_path", engine::export_file(call.engine.repository(), run_id, "report.md", markdown)},
          {"report", report},
          {"main_next_steps", next_steps(run)}};
}

Json read_state(Call& call) {
  const std::string run_id = call.read([&](store::Reader& reader) { return run_if_any(call, reader); });
  if (run_id.empty()) {
    return absent_resource();
  }
  engine::observe_checkout(call.engine, run_id);
  return call.read([&](store::Reader& reader) { return state_view(reader, run_id); });
}

Json read_tasks(Call& call, store::Reader& reader) {
  const std::string run_id = run_if_any(call, reader);
  if (run_id.empty()) {
    return absent_resource();
  }
  const core::Run run = reader.run(run_id);
  Json view = folder_resource(run_id, "tasks");
  view["total"] = run.counts.at("total");
  for (const store::TaskRecord& record : reader.tasks(run_id, {.limit = k_tasks_in_resource})) {
    view["entries"].push_back(record.task.id + ".md");
    engine::export_file(call.engine.repository(), run_id, "tasks/" + record.task.id + ".md",
                        card_text(reader, run, record));
  }
  return view;
}

} // namespace

std::vector<Operation> run_tools() {
  const Parameter timeout = {"timeout", Type::duration, "Seconds, up to 40."};
  return as_tools({
      {.name = "start_run",
       .summary = "Open a new default run, ending the old. Give tasks, or mode, modules and reviewers to generate "
                  "them, or use create_task.",
       .callers = main_agents(),
       .parameters = {{"task", Type::text, "", true},
                      {"tasks", Type::objects, "As for create_task."},
                      {"mode", Type::text, "", false, {"research", "implement", "fix", "review", "refactor"}},
                      {"modules", Type::objects, "Each {name, paths}."},
                      {"reviewers", Type::texts, "A focus for each."},
                      {"verify", Type::texts, "Added checks."},
                      {"agent", Type::text, "To launch on every card, such as codex."},
                      {"branch", Type::boolean, "Use a branch, not the checkout."},
                      {"base", Type::text, "A ref or working-tree."},
                      {"max_parallel", Type::integer},
                      {"max_attempts", Type::integer}},
       .handler = start_run_tool},
      {.name = "cancel_run",
       .summary = "End the run undelivered. Files stay.",
       .callers = main_agents(),
       .repeatable = true,
       .handler = cancel_run_tool},
      {.name = "wait_for_events",
       .summary = "Wait for news of the run. Pass the cursor as `after` next time.",
       .callers = main_agents(),
       .parameters = {{"after", Type::integer, "0 for all."}, timeout},
       .read_only = true,
       .waits = true,
       .handler = wait_for_events},
      {.name = "run_checks",
       .summary = "Run the project's checks; only this makes them count. If still running, call again with the handle.",
       .callers = main_agents(),
       .parameters = {{"handle", Type::integer}, timeout},
       .repeatable = true,
       .waits = true,
       .handler = run_checks},
      {.name = "audit_scope",
       .summary =
           "Check that each change is in a Worker's scope and reported by it. Any later edit or result lapses it.",
       .callers = main_agents(),
       .repeatable = true,
       .handler = audit_scope},
      {.name = "generate_final_report",
       .summary =
           "Write the report. If every gate passes it is `delivered` and the run ends; else see main_next_steps.",
       .callers = main_agents(),
       .parameters = {{"include_tasks", Type::boolean},
                      {"include_findings", Type::boolean},
                      {"include_validation", Type::boolean}},
       .repeatable = true,
       .handler = generate_final_report},
      {.name = "state",
       .summary = "The default run's gates and tasks.",
       .uri = "multi-agent://state",
       .callers = main_agents(),
       .read_only = true,
       .handler = read_state},
      {.name = "tasks",
       .summary = "The default run's cards, as files.",
       .uri = "multi-agent://tasks",
       .callers = main_agents(),
       .read_only = true,
       .handler = read_tasks},
  });
}

} // namespace agentd::api
