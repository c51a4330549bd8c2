#include "agentd/api/tool_support.hpp"

#include "agentd/core/json.hpp"
#include "agentd/engine/default_run.hpp"
#include "agentd/engine/exports.hpp"
#include "agentd/engine/prompt.hpp"
#include "agentd/engine/run_site.hpp"
#include "agentd/util/json_text.hpp"

namespace agentd::api {
namespace {

using core::GateId;

constexpr std::int64_t k_tasks_in_state = 20;

Json state_task(const std::string& run_id, store::Reader& reader, const store::TaskRecord& record) {
  const core::Task& task = record.task;
  Strings blocked_by;
  for (std::size_t at = 0; at < task.dependencies.size() && !record.ready && at < k_tasks_in_state; ++at) {
    if (reader.task(run_id, task.dependencies[at]).task.status != core::TaskStatus::completed) {
      blocked_by.push_back(task.dependencies[at]);
    }
  }
  Json view = {{"task_id", task.id},
               {"session_name", head(record.card.session_name, 120)},
               {"role", task.role},
               {"status", task.status},
               {"dependencies", task.dependencies},
               {"blocked_by", blocked_by},
               {"ready_to_spawn", record.ready}};
  if (!task.reason.empty()) {
    view["note"] = head(task.reason, 300);
  }
  return view;
}

/// A report that was not believed, with the flags that say why.
std::optional<Json> preflight_of(const std::string& run_id, store::Reader& reader, const core::Task& task) {
  if (task.status != core::TaskStatus::blocked || task.phase == core::Phase::dependency || task.attempts == 0) {
    return std::nullopt;
  }
  const core::Attempt attempt = reader.attempt(run_id, task.id, task.attempts);
  if (!attempt.result || attempt.result->objection.empty()) {
    return std::nullopt;
  }
  Json preflight = {{"reason", attempt.reason}};
  if (attempt.code == "missing_result_report_json") {
    preflight["missing_result_report"] = true;
  } else {
    preflight["false_completion"] = true;
  }
  if (contains({"invalid_status_token", "workspace_mismatch", "thin_evidence"}, attempt.code)) {
    preflight[attempt.code] = true;
  }
  return preflight;
}

Json state_gates(store::Reader& reader, const core::Run& run) {
  static const std::map<GateId, core::Role> roles = {{GateId::explorers, core::Role::explorer},
                                                     {GateId::workers, core::Role::worker},
                                                     {GateId::review, core::Role::reviewer},
                                                     {GateId::verify, core::Role::verifier}};
  Json gates = run.gates;
  for (const GateId id : core::k_all_gates) {
    Strings required;
    Strings completed;
    if (const auto role = roles.find(id); role != roles.end()) {
      for (const store::TaskRecord& record : reader.tasks(run.id, {.role = role->second, .limit = k_tasks_in_state})) {
        required.push_back(record.task.id);
        if (record.task.status == core::TaskStatus::completed) {
          completed.push_back(record.task.id);
        }
      }
    }
    gates[name_of(id)].update({{"required_task_ids", required}, {"completed_task_ids", completed}});
  }
  return gates;
}

} // namespace

std::vector<Principal> main_agents() {
  return {Principal::main_agent};
}
std::vector<Principal> all_agents() {
  return {Principal::main_agent, Principal::launched_agent};
}
bool is_launched(const Call& call) {
  return call.request.caller.principal == Principal::launched_agent;
}

std::vector<Operation> as_tools(std::vector<Operation> tools) {
  for (Operation& tool : tools) {
    tool.parameters.push_back({.name = "run_id", .main_only = true});
    tool.parameters.push_back({.name = "workspace", .main_only = true});
  }
  return tools;
}

std::string run_if_any(const Call& call, store::Reader& reader) {
  const std::string named = call.text("run_id");
  if (!is_launched(call)) {
    return named.empty() ? engine::default_run_id(reader) : reader.run(named).id;
  }
  const std::string& own = call.request.caller.attempt.run_id;
  if (!named.empty() && named != own) {
    throw forbidden(fmt::format("your task is in {}; leave run_id out", own));
  }
  return own;
}

std::string run_of(const Call& call, store::Reader& reader) {
  std::string id = run_if_any(call, reader);
  if (id.empty()) {
    throw not_found("no_run", "no run is open; create_task or start_run opens one, or pass the run_id of another");
  }
  return id;
}

std::string run_of(const Call& call) {
  return call.engine.store().read([&](store::Reader& reader) { return run_of(call, reader); });
}

store::TaskRecord task_of(const Call& call, store::Reader& reader, const std::string& named) {
  const std::string run_id = run_of(call, reader);
  if (is_launched(call)) {
    const std::string& own = call.request.caller.attempt.task_id;
    if (!named.empty() && named != own) {
      throw forbidden(fmt::format("you are {} and can speak only for that task; leave the id out", own));
    }
    own_attempt(call, reader);
    return reader.task(run_id, own);
  }
  if (named.empty()) {
    throw bad_input("invalid_argument", "\"task_id\" is required; list_tasks shows the ids");
  }
  store::TaskRecord record = reader.task(run_id, named);
  if (record.task.launched) {
    throw forbidden(
        fmt::format("agentd runs {} itself, and only its agent speaks for it; follow it with wait_for_events", named));
  }
  return record;
}

core::Attempt own_attempt(const Call& call, store::Reader& reader) {
  const engine::AttemptKey& own = call.request.caller.attempt;
  const core::Task task = reader.task(own.run_id, own.task_id).task;
  if (task.phase != core::Phase::working || task.attempts != own.number) {
    throw conflict("attempt_ended", "this attempt has ended; stop working");
  }
  return reader.attempt(own.run_id, own.task_id, own.number);
}

void require_control(const Call& call, const core::Run& run, std::string_view action) {
  if (call.request.caller.principal != Principal::owner && !run.opened_over_mcp) {
    throw forbidden(fmt::format("{} was started by the owner, so only they can {}; ask them", run.id, action));
  }
}

std::string checkout_of(const Call& call) {
  const std::string& bridges = call.request.caller.checkout;
  return !bridges.empty() || from_name<core::Workspace>(call.text("workspace")) ? bridges : call.text("workspace");
}

std::string change_open_run(Call& call, const std::function<void(engine::RunEdit&)>& change) {
  if (call.request.caller.checkout.empty() && call.has("workspace")) {
    call.repository(checkout_of(call), call.environment()); // Over HTTP, it may name another daemon's.
  }
  for (std::string notice;;) {
    bool done = false;
    call.engine.store().write([&](store::Transaction& transaction) {
      const bool named = !call.text("run_id").empty() || is_launched(call);
      const std::string id = named ? run_of(call, transaction) : engine::open_default_run_id(call.engine, transaction);
      if (!id.empty()) {
        call.engine.change_run(transaction, id, change);
        done = true;
      }
    });
    if (done) {
      return notice;
    }
    const platform::Environment environment = call.environment();
    notice = engine::ensure_default_run(call.engine, call.repository(checkout_of(call), environment), environment);
  }
}

Json fit(Json items, std::size_t bytes) {
  std::size_t count = 0;
  for (std::string text; count < items.size(); ++count) {
    append_json(text += ',', items[count]);
    if (text.size() > bytes && count > 0) {
      break;
    }
  }
  items.erase(items.begin() + static_cast<std::ptrdiff_t>(count), items.end());
  return items;
}

Json state_view(store::Reader& reader, const std::string& run_id, const std::string& task_id) {
  const core::Run run = reader.run(run_id);
  const auto* phase = std::ranges::find_if(core::k_all_gates, [&](GateId id) { return !run.gates[id].passed(); });
  const core::Gate& audit = run.gates[GateId::scope_audit];
  const bool stale = !run.audit.tree.empty() && !run.audit.current;
  Json view = {{"run_id", run.id},
               {"task_title", run.title},
               {"status", run.status},
               {"workspace_root", run.place.checkout},
               {"updated_at", run.active_at},
               {"current_phase", phase == core::k_all_gates.end() ? GateId::final_delivery : *phase},
               {"gates", state_gates(reader, run)},
               {"counts", run.counts},
               {"tasks", Json::object()},
               {"preflight_issues", Json::array()}};
  view["latest_audit"] = {{"ok", run.in_checkout() && run.audit.tree.empty() ? Json() : Json(audit.passed())},
                          {"gate_status", audit.status},
                          {"stale", stale},
                          {"stale_reason", stale ? Json(audit.reason) : Json()}};
  auto records = reader.tasks(run_id, {.limit = k_tasks_in_state});
  if (auto own = reader.find_task(run_id, task_id); own && own->position >= k_tasks_in_state) {
    records.push_back(std::move(*own));
  }
  for (const store::TaskRecord& record : records) {
    Json& task = view["tasks"][record.task.id] = state_task(run_id, reader, record);
    if (const auto preflight = preflight_of(run_id, reader, record.task)) {
      task["preflight"] = *preflight;
      view["preflight_issues"]
          .emplace_back(*preflight)
          .update(
              {{"task_id", record.task.id}, {"session_name", record.card.session_name}, {"role", record.task.role}});
    }
  }
  return view;
}

Strings next_steps(const core::Run& run) {
  const auto open = [&](GateId id) { return !run.gates[id].passed(); };
  if (run.status == core::RunStatus::completed) {
    return {run.in_checkout() || run.landing
                ? "Give the user the report."
                : fmt::format("Give the user the report; they land it with `agentd land {}`.", run.id)};
  }
  if (run.status == core::RunStatus::cancelled) {
    return {"The run was cancelled. create_task or start_run opens a new one."};
  }
  Strings steps;
  if (run.counts.at("completed") < run.counts.at("total")) {
    steps.emplace_back("Finish the tasks that are not completed; list_tasks shows them and why. Set a cancelled one to "
                       "pending first.");
  }
  if (open(GateId::review) && run.counts.at("completed") == run.counts.at("total")) {
    steps.emplace_back(
        "Have the Worker fix any open P0 or P1 (summarize_review) and record its result again; then have each "
        "Reviewer look at the present files and record its result again, with resolved_findings.");
  }
  if (open(GateId::verify) && !run.settings.verify.empty()) {
    steps.emplace_back("Call run_checks once the files are final; fix what fails and call it again.");
  } else if (open(GateId::verify)) {
    steps.emplace_back("Have each Verifier record a result for the present files.");
  }
  if (run.gates[GateId::scope_audit].status == core::GateStatus::failed) {
    steps.emplace_back("Mend each violation. For a file: have its Worker report it (record_touched_paths), widen the "
                       "card (request_scope), or undo the edit; if it is the user's own, ask them to run `agentd "
                       "accept PATH --reason WHY`. For a skill: request_skill_use. For a report: record it again.");
  } else if (open(GateId::scope_audit) && run.in_checkout()) {
    steps.emplace_back("Call audit_scope after the last edit and result.");
  }
  steps.emplace_back(steps.empty() ? "Call generate_final_report." : "Then call generate_final_report.");
  return steps;
}

Json absent_resource() {
  return {{"path", git::Repository().state_folder().string()}, {"exists", false}};
}

Json folder_resource(const std::string& run_id, const std::string& folder) {
  return {{"path", (engine::run_folder({}, run_id) / folder).string()}, {"entries", Json::array()}};
}

std::string card_text(store::Reader& reader, const core::Run& run, const store::TaskRecord& record) {
  const core::Task& task = record.task;
  const core::Attempt attempt = task.status == core::TaskStatus::running
                                    ? reader.attempt(run.id, task.id, task.attempts)
                                    : core::Attempt{.feedback = task.feedback};
  const bool shared = run.in_checkout() && !task.launched && attempt.worktree.empty();
  return engine::make_prompt(reader, run, record.card, attempt.feedback,
                             shared ? engine::Place::checkout : engine::Place::worktree);
}

} // namespace agentd::api
