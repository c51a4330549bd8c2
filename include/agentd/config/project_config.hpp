#pragma once

#include "agentd/config/field.hpp"
#include "agentd/core/modes.hpp"
#include "agentd/core/run.hpp"
#include "agentd/platform/files.hpp"

namespace agentd::config {

/// The settings that both agentd.yaml and a run file can give.
struct ProjectConfig {
  core::RunSettings settings;
  bool has_verify = false; ///< If not, it is detected; an empty list turns it off.
  bool has_setup = false;
  std::vector<core::Module> modules;
  Strings warnings;
};

const Strings& project_keys();

/// `below` with what `root` sets on top. A module given by name alone takes its paths from `below` or a preset.
ProjectConfig read_project_config(const Field& root, ProjectConfig below);

/// Throws for a key that only the user's own configuration may hold.
void refuse_user_keys(const Field& root);

/// Reads agentd.yaml in the checkout, if there is one.
ProjectConfig load_project_config(const fs::path& checkout);

} // namespace agentd::config
