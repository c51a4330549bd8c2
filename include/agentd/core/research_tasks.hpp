#pragma once

#include "agentd/core/task.hpp"

// The names by which a research run knows its own tasks and files.
namespace agentd::core {

constexpr const char* k_writer = "writer";
constexpr std::string_view k_assessment_prefix = "assess-";

/// The writer has the draft. The report, which adds the references and failed sources, is agentd's alone.
constexpr const char* k_draft_file = "draft.md";
constexpr const char* k_report_file = "report.md";

/// A research run's only `verify`. It is no command: agentd makes this check itself.
constexpr const char* k_citation_check = "citation check";

/// Whether it is the Researcher that judges a round's evidence.
inline bool is_assessment(Role role, std::string_view id) {
  return role == Role::researcher && id.starts_with(k_assessment_prefix);
}

inline bool searches(Role role, std::string_view id) {
  return role == Role::researcher && !is_assessment(role, id);
}

/// A Researcher's round, from 1. Each later round follows the assessment of the one before.
inline int round_of(const Task& task) {
  const auto number_in = [](const std::string& id) { return std::stoi(id.substr(k_assessment_prefix.size())); };
  if (is_assessment(task.role, task.id)) {
    return number_in(task.id);
  }
  return task.dependencies.empty() ? 1 : number_in(task.dependencies.front()) + 1;
}

} // namespace agentd::core
