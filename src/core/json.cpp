#include "agentd/core/json.hpp"

#include "agentd/core/stored_text.hpp"
#include "agentd/util/record_text.hpp"

namespace agentd::core {

AGENTD_JSON_FIELDS(Acceptance, paths, reason, tree, marks, created_at)
AGENTD_JSON_FIELDS(Approval, id, run_id, kind, status, task_id, requested_skill, scope, reason, risk, approved_scope,
                   expires_after_task, decided_by, decision_note, created_at, decided_at, code, subject, round, detail,
                   choices, worker, budget, questions, answers, plan, cards)
AGENTD_RECORD_FIELDS(Budget, cost_usd, tokens, time_ms)
AGENTD_JSON_FIELDS(Attempt, task_id, number, status, code, reason, feedback, notes, agent, model, sandbox, session_id,
                   worktree, holder, started_at, ended_at, start_commit, start_tree, commit, kept_commit, merged_commit,
                   result, decision, refusal, audit, checks, usage, worked_ms, turn_finished)
AGENTD_JSON_FIELDS(Audit, tree, changes, violations, conflicts, warnings)
AGENTD_JSON_FIELDS(AuditItem, reason, path, task_id, detail)
AGENTD_RECORD_FIELDS(AuditVerdict, tree, current, ok, basis, reason)
AGENTD_RECORD_FIELDS(Card, id, role, mode, title, objective, context, session_name, runtime, agent, command, member,
                     reviews, dependencies, allowed_paths, required_paths, blocked_paths, allowed_commands,
                     blocked_commands, may_use_skills, forbidden_skills, tools_used, validation_required,
                     stop_conditions, verify, memory, may_spawn_subagents, subagent_budget, max_attempts, timeout_ms,
                     budget, check_lock)
AGENTD_JSON_FIELDS(Change, path, kind, type)
AGENTD_JSON_FIELDS(Check, command, status, reason, duration_ms, output)
AGENTD_JSON_FIELDS(Divergence, task, attempt, subject, reason, expected, actual)
AGENTD_JSON_FIELDS(Finding, id, severity, status, title, file, line, evidence, recommendation, task_id, source, worker,
                   tree, reason, created_at)
AGENTD_RECORD_FIELDS(Gate, status, basis, reason, waived)
AGENTD_JSON_FIELDS(Landing, target, commit, landed_at)
AGENTD_RECORD_FIELDS(Message, id, task_id, attempt, role, text, created_at, reasoning, tool_calls, model, extras, usage,
                     tool_call_id, tool_name, error, covers)
AGENTD_JSON_FIELDS(Note, id, text, origin, created_at)
AGENTD_RECORD_FIELDS(Quote, text, task, file)
AGENTD_JSON_FIELDS(Replay, of, from, from_bundle, status, divergence)
AGENTD_JSON_FIELDS(ReportedCheck, command, result, notes)
AGENTD_JSON_FIELDS(Request, text, approves_plan, route, reason, planned, keeps_workspace, verify, setup, empty_commit,
                   empty_tree)
AGENTD_JSON_FIELDS(Research, sources, max_iterations, iteration, results_per_search, canned)
AGENTD_JSON_FIELDS(ResultEdit, summary, handoff_notes, patch)
AGENTD_JSON_FIELDS(ResultReport, status, role, summary, handoff_notes, workspace_observed, required_paths_verified,
                   required_paths_checked, required_paths_missing, files_read, files_changed, tools_used, skills_used,
                   commands_run, risks, blockers, validation, findings, resolved_findings, other_fields, objection)
AGENTD_RECORD_FIELDS(Run, id, title, status, reason, created_at, ended_at, active_at, kind, workspace, opened_over_mcp,
                     imported, settings, place, warnings, request, studio, parent, quote, attachments, schedule,
                     queued_behind, research, replay, eval, base, base_tree, from_working_tree, target, tip, tree,
                     branch_stale, branch_updating, branch_dropped, untracked_mark, blocked_by_cards, hooks_mark, audit,
                     acceptances, verification, checks_requested, waivers, landing, base_checks, trying_base, rounds,
                     reworked, chances, spent, stand_ins, stopped_agents, paused, cancelling, cancel_is_failure,
                     cancel_reason, gates, counts)
AGENTD_RECORD_FIELDS(RunPlace, checkout, worktrees, user_config, search_path)
AGENTD_RECORD_FIELDS(RunSettings, verify, setup, copy, exemptions, agent, model, mode, write_memory, max_parallel,
                     max_attempts, max_rounds, timeout_ms, stall_timeout_ms, budget, task_budget, on_approval,
                     check_lock, reproduce, concurrency_key, overlap)
AGENTD_JSON_FIELDS(Steering, notes, edit)
AGENTD_JSON_FIELDS(Step, kind, title, detail, failed, time)
AGENTD_RECORD_FIELDS(Task, id, role, launched, is_command, by_owner, agent, reviews, allowed_paths, dependencies,
                     max_attempts, status, phase, reason, feedback, attempts, failures, returns, violated, tree,
                     in_hand, lease, holder)
AGENTD_JSON_FIELDS(ToolRequest, id, name, arguments)
AGENTD_JSON_FIELDS(Usage, input_tokens, cached_input_tokens, output_tokens, cost_usd, partial_cost_usd)
AGENTD_RECORD_FIELDS(Verification, number, tree, status, checks)
AGENTD_JSON_FIELDS(Waiver, gate, reason, overrides, tree, created_at, untracked_mark)

void to_json(Json& out, const Spending& spent) {
  out["input_tokens"] = spent.input_tokens;
  out["cached_input_tokens"] = spent.cached_input_tokens;
  out["output_tokens"] = spent.output_tokens;
  out["cost_usd"] = spent.cost_usd();
  out["known_cost_usd"] = spent.known_cost_usd;
  out["priced"] = spent.priced;
  out["unpriced"] = spent.unpriced;
  out["time_ms"] = spent.time_ms;
}

void from_json(const Json& in, Spending& spent) {
  spent = {in.at("input_tokens"),  in.at("cached_input_tokens"),
           in.at("output_tokens"), in.at("known_cost_usd"),
           in.at("priced"),        in.at("unpriced"),
           in.at("time_ms")};
}

void to_json(Json& out, const Gates& gates) {
  for (const GateId id : k_all_gates) {
    out[name_of(id)] = gates[id];
  }
}

void from_json(const Json& in, Gates& gates) {
  for (const GateId id : k_all_gates) {
    in.at(name_of(id)).get_to(gates[id]);
  }
}

void for_each_field(record_text::Is<Gates> auto& gates, const auto& visit) {
  for (const GateId id : k_all_gates) {
    visit(name_of(id), gates[id]);
  }
}

std::string to_text(const Run& run) {
  return record_text::dump(run, record_text::EmptyFields::kept);
}
std::string to_full_text(const Card& card) {
  return record_text::dump(card, record_text::EmptyFields::kept);
}
std::string to_text(const Card& card) {
  return record_text::dump(card, record_text::EmptyFields::left_out);
}
std::string to_text(const Message& message) {
  return record_text::dump(message, record_text::EmptyFields::left_out);
}
std::string to_text(const Task& task) {
  return record_text::dump(task, record_text::EmptyFields::left_out);
}

void from_text(std::string_view text, Card& card) {
  record_text::parse(text, card);
}
void from_text(std::string_view text, Run& run) {
  record_text::parse(text, run);
}
void from_text(std::string_view text, Task& task) {
  record_text::parse(text, task);
}

} // namespace agentd::core
