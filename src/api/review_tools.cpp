#include "agentd/api/tool_support.hpp"
#include "agentd/config/reports.hpp"
#include "agentd/core/json.hpp"
#include "agentd/core/review_summary.hpp"
#include "agentd/core/rework.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/engine/exports.hpp"
#include "agentd/engine/findings.hpp"

namespace agentd::api {
namespace {

using core::FindingStatus;

constexpr std::size_t k_findings_bytes = 24000;

Json findings_file(const std::vector<core::Finding>& findings) {
  return {{"schema_version", 1}, {"findings", findings}};
}

std::string export_findings(const Call& call, const std::string& run_id, const std::vector<core::Finding>& findings) {
  return engine::export_file(call.engine.repository(), run_id, "review-findings.json",
                             dump_json(findings_file(findings), 2));
}

Json record_finding(Call& call) {
  const auto document = config::Document::of(call.argument("finding"), "finding");
  const config::Field field(document);
  core::Finding finding = config::read_finding(field, "");
  if (const std::string run_id = call.read([&](store::Reader& reader) { return run_if_any(call, reader); });
      !run_id.empty() && !is_launched(call)) {
    engine::observe_checkout(call.engine, run_id);
  }
  std::string run_id;
  change_open_run(call, [&](engine::RunEdit& edit) {
    core::require_open(edit.run); // Only the owner can reopen a run.
    run_id = edit.run.id;
    // A main agent may raise a point in its own name or any other, but not in that of a task that agentd runs.
    const auto raiser = is_launched(call) || edit.state.tasks.find(finding.task_id)
                            ? std::optional(task_of(call, edit.transaction, finding.task_id).task)
                            : std::nullopt;
    const core::Attempt attempt = raiser && raiser->status == core::TaskStatus::running
                                      ? edit.transaction.attempt(run_id, raiser->id, raiser->attempts)
                                      : core::Attempt();
    finding = config::read_finding(field, attempt.worktree.empty() ? edit.run.place.checkout : attempt.worktree);
    finding.task_id = raiser ? raiser->id : finding.task_id;
    finding.source = "mcp";
    finding = engine::record_finding(edit, finding, attempt.worktree.empty() ? edit.run.tree : attempt.start_tree);
  });
  const auto findings = call.read([&](store::Reader& reader) { return reader.findings(run_id); });
  return {{"ok", true},
          {"run_id", run_id},
          {"finding_id", finding.id},
          {"finding_count", findings.size()},
          {"path", export_findings(call, run_id, findings)}};
}

/// A Worker's "fixed" is only a claim, and so is a main agent's.
void require_fresh_reviewer(const Call& call, engine::RunEdit& edit, const core::Finding& finding) {
  const std::string advice =
      fmt::format("{} is a {}: once the files have been fixed, a Reviewer resolves it (name it in task_id), or "
                  "the owner closes it",
                  finding.id, name_of(finding.severity));
  if (!is_launched(call) && call.text("task_id").empty()) {
    throw forbidden(advice);
  }
  const core::Task task = task_of(call, edit.transaction, call.text("task_id")).task;
  if (task.role != core::Role::reviewer) {
    throw forbidden(advice);
  }
  const std::string seen = task.status == core::TaskStatus::running
                               ? edit.transaction.attempt(edit.run.id, task.id, task.attempts).start_tree
                           : task.status == core::TaskStatus::completed ? task.tree
                                                                        : "";
  if (edit.run.tree == finding.tree) {
    throw forbidden(advice + "; nothing has changed since it was raised");
  }
  if (seen != edit.run.tree) {
    throw forbidden(fmt::format("{}; {} has not reviewed the present files, so it must be claimed or run again first",
                                advice, task.id));
  }
}

Json resolve_finding(Call& call) {
  const std::string run_id = run_of(call);
  engine::observe_checkout(call.engine, run_id);
  const FindingStatus status = from_name<FindingStatus>(call.text("status")).value_or(FindingStatus::resolved);
  core::Finding finding;
  call.engine.change_run(run_id, [&](engine::RunEdit& edit) {
    finding = edit.transaction.finding(run_id, call.text("finding_id"));
    if (finding.status != FindingStatus::open) {
      throw conflict("finding_closed", fmt::format("{} is already {}", finding.id, name_of(finding.status)));
    }
    if (status == FindingStatus::dismissed && (finding.is_serious() || is_launched(call))) {
      throw forbidden(fmt::format(
          "only the owner can dismiss {0}; they do it with `agentd dismiss {1}/{0} --reason WHY`", finding.id, run_id));
    }
    if (core::is_pull_request_check(finding)) {
      throw forbidden(fmt::format("{} is a check of the pull request, and closes when that check passes", finding.id));
    }
    if (finding.is_serious() || is_launched(call)) {
      require_fresh_reviewer(call, edit, finding);
    }
    finding = engine::set_finding_status(edit, finding.id, status, call.text("reason"));
  });
  return {{"ok", true}, {"finding", finding}};
}

Json summarize_review(Call& call, store::Reader& reader) {
  const std::string run_id = run_if_any(call, reader);
  const std::vector<core::Finding> all = reader.findings(run_id);
  std::vector<core::Finding> shown = all;
  std::erase_if(shown, [&](const core::Finding& finding) {
    return finding.status == FindingStatus::resolved && !call.flag("include_resolved");
  });
  Json points = Json::array();
  std::map<std::string, int> by_severity;
  for (const core::ReviewPoint& point : core::rank_findings(shown, call.flag("group_duplicates", true))) {
    ++by_severity[name_of(point.finding.severity)];
    Json& item = points.emplace_back(point.finding);
    item.erase("tree");
    item.update(
        {{"count", point.finding_ids.size()}, {"finding_ids", point.finding_ids}, {"raised_by", point.raised_by}});
  }
  const auto holding = std::ranges::count_if(all, &core::Finding::holds_delivery);
  return {{"ok", true},
          {"finding_count", points.size()},
          {"by_severity", by_severity},
          {"summary", fmt::format("{}; {} open P0 or P1 hold delivery", count_of(points.size(), "point"), holding)},
          {"findings", fit(points, k_findings_bytes)},
          {"path", run_id.empty() ? Json() : Json(export_findings(call, run_id, all))}};
}

Json read_findings(Call& call, store::Reader& reader) {
  const std::string run_id = run_if_any(call, reader);
  return run_id.empty() ? absent_resource() : findings_file(reader.findings(run_id, 0, k_largest_page));
}

} // namespace

std::vector<Operation> review_tools() {
  return as_tools({
      {.name = "record_finding",
       .summary = "Record one review finding. An open P0 or P1 holds delivery.",
       .callers = all_agents(),
       .parameters = {{.name = "finding", .type = Type::object, .required = true, .schema = "NewFinding"}},
       .repeatable = true,
       .handler = record_finding},
      {.name = "resolve_finding",
       .summary = "Close a finding. A P0 or P1 takes a Reviewer and changed files; only the owner dismisses one.",
       .callers = all_agents(),
       .roles = {core::Role::reviewer},
       .parameters = {{"finding_id", Type::text, "", true},
                      {.name = "status", .choices = {"resolved", "dismissed"}, .main_only = true},
                      {"reason"},
                      {.name = "task_id", .description = "The Reviewer that saw it fixed.", .main_only = true}},
       .handler = resolve_finding},
      {.name = "summarize_review",
       .summary = "The findings, worst first, duplicates merged.",
       .callers = main_agents(),
       .parameters = {{"include_resolved", Type::boolean}, {"group_duplicates", Type::boolean}},
       .read_only = true,
       .handler = summarize_review},
      {.name = "findings",
       .summary = "The default run's findings.",
       .uri = "multi-agent://findings",
       .callers = main_agents(),
       .read_only = true,
       .handler = read_findings},
  });
}

} // namespace agentd::api
