#include "agentd/core/report_rules.hpp"

#include <algorithm>

namespace agentd::core {
namespace {

bool has_name(const Strings& names, const std::string& name) {
  return std::ranges::any_of(names, [&](const std::string& known) { return lower(known) == lower(name); });
}

bool is_thin(const Card& card, const ResultReport& report) {
  const bool shows_work = !report.validation.empty() || !report.commands_run.empty() || !report.findings.empty();
  if (!report.files_read.empty()) {
    return false;
  }
  if (report.summary.empty() && report.files_changed.empty() && !shows_work) {
    return true;
  }
  Strings paths = card.required_paths.empty() ? card.allowed_paths : card.required_paths;
  append_new(paths, report.required_paths_checked);
  const bool names_a_place = !std::ranges::all_of(paths, is_every_path);
  return card.role != Role::worker && names_a_place && (report.required_paths_verified == true || !shows_work);
}

bool is_declared(const Strings& declared, const std::string& tool) {
  const std::string name = replace_all(lower(tool), ".py", "");
  return has_name(declared, name) || has_name(declared, name + "_tool");
}

} // namespace

bool may_use_skill(const Card& card, const std::string& skill, const std::vector<Approval>& approvals) {
  const auto grants = [&](const Approval& approval) {
    return approval.status == ApprovalStatus::approved && lower(approval.requested_skill) == lower(skill) &&
           (approval.task_id == card.id || !approval.expires_after_task);
  };
  // The review skill that agentd ships stands in where ssrd is not installed.
  const bool stands_in = lower(skill) == "agentd-review" && has_name(card.may_use_skills, "ssrd");
  return !has_name(card.forbidden_skills, skill) &&
         (has_name(card.may_use_skills, skill) || stands_in || std::ranges::any_of(approvals, grants));
}

std::string contradiction_in(const Card& card, const ResultReport& report) {
  if (report.status != ReportStatus::completed) {
    return "";
  }
  if (report.required_paths_verified == false) {
    return "required_paths_verified=false: look at the card's paths, then record the result again";
  }
  if (!report.required_paths_missing.empty()) {
    return "required_paths_missing: " + join_some(report.required_paths_missing);
  }
  // To an Explorer or Reviewer, a failing test is news to pass on.
  if (card.role != Role::worker && card.role != Role::verifier) {
    return "";
  }
  std::map<std::string, std::string> last_results;
  for (const ReportedCheck& check : report.validation) {
    last_results[check.command] = check.result;
  }
  for (const auto& [command, result] : last_results) {
    if (result.starts_with("fail") || result.starts_with("error")) {
      return fmt::format("failed_validation: the report says that `{}` failed; fix that, or report failed",
                         head(command, 200));
    }
  }
  return "";
}

std::string code_of(const std::string& objection) {
  return objection.substr(0, objection.find_first_of(":="));
}

std::string objection_to(const Card& card, const ResultReport& report, bool in_right_folder) {
  if (report.status != ReportStatus::completed) {
    return "";
  }
  if (!in_right_folder) {
    return fmt::format("workspace_mismatch: the work was done in {}, which is not the task's folder",
                       report.workspace_observed);
  }
  if (std::string contradiction = contradiction_in(card, report); !contradiction.empty()) {
    return contradiction;
  }
  if (is_thin(card, report)) {
    return card.role == Role::worker ? "thin_evidence: record the result again with a summary and files_changed"
                                     : "thin_evidence: record the result again with a summary and files_read";
  }
  return "";
}

void audit_report(const Card& card, const ResultReport& report, const std::vector<Approval>& approvals, Audit& audit) {
  if (!report.role.empty() && from_name<Role>(report.role) != card.role) {
    audit.violations.push_back({"Result role does not match ownership role", "", card.id,
                                fmt::format("expected {}, got {}", name_of(card.role), report.role)});
  }
  for (const std::string& skill : report.skills_used) {
    if (!may_use_skill(card, skill, approvals)) {
      audit.violations.push_back({"Skill used without approval", "", card.id, skill});
    }
  }
  const Strings declared = card.tools_used.empty() ? usual_tools(card.role) : card.tools_used;
  for (const std::string& tool : report.tools_used) {
    if (!is_declared(declared, tool)) {
      audit.warnings.push_back({"undeclared_tool_used", "", card.id, tool});
    }
  }
}

} // namespace agentd::core
