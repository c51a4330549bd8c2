#pragma once

#include "agentd/core/approval.hpp"
#include "agentd/core/attempt.hpp"

// What can be held against an agent's report without looking at any file.
namespace agentd::core {

/// Why an outside agent's "completed" cannot be believed, as "code: what to do", or "". `in_right_folder` says whether
/// its `workspace_observed`, if it gave one, is where it was to work.
std::string objection_to(const Card& card, const ResultReport& report, bool in_right_folder);

/// The part of that which holds for any agent: it says "completed", and that a check failed or its paths were not
/// found.
std::string contradiction_in(const Card& card, const ResultReport& report);

/// The stable name that an objection starts with.
std::string code_of(const std::string& objection);

bool may_use_skill(const Card& card, const std::string& skill, const std::vector<Approval>& approvals);

/// Adds what the report itself gives away: another role, an unapproved skill, an undeclared tool.
void audit_report(const Card& card, const ResultReport& report, const std::vector<Approval>& approvals, Audit& audit);

} // namespace agentd::core
