#pragma once

#include "agentd/config/user_config.hpp"
#include "agentd/platform/process.hpp"
#include "agentd/tools/tool.hpp"

namespace agentd::tools {

struct ConfinedResult {
  platform::ProcessResult process;
  config::SandboxLevel level = config::SandboxLevel::worktree;
};

/// Runs a command line in a sandbox around the checkout in which it starts, or around `root` outside git. Inside a
/// sandbox it adds none. Throws `sandbox_failed`.
ConfinedResult run_confined(platform::Command command, const fs::path& root, const Limits& limits);

} // namespace agentd::tools
