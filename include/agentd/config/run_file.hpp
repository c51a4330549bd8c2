#pragma once

#include "agentd/config/project_config.hpp"

namespace agentd::config {

/// The value of `base` that includes uncommitted work.
constexpr const char* k_working_tree = "working-tree";

struct RunFile {
  std::string title;
  std::string base = "HEAD";
  core::Workspace workspace = core::Workspace::branch;
  ProjectConfig config;
  std::vector<core::Card> cards;
};

/// Reads either form of a run file, on top of the project's settings. Errors name the file and line.
RunFile read_run_file(const Document& document, ProjectConfig project, const Strings& agent_names);

/// Reads `concurrency_key` and `overlap`.
void read_concurrency(const Field& root, core::RunSettings& settings);

/// Throws `unknown_agent` unless the field is empty, "none" or one of the names.
void check_agent_name(const Field& field, const Strings& agent_names);

} // namespace agentd::config
