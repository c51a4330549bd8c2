#pragma once

#include "agentd/config/user_config.hpp"
#include "agentd/git/repository.hpp"

namespace agentd::sandbox {

/// Where a program works, and who it is.
struct Cell {
  fs::path workspace;     ///< The top of its worktree, or the user's checkout.
  fs::path worktree_home; ///< Holds the worktree, its private git directory and its result. Else empty.
  std::optional<git::Repository> repository;
  fs::path user_config;
  fs::path readable; ///< A folder that it needs among agentd's worktrees, which are hidden.
  std::vector<fs::path> secrets;
  Strings out_of_scope;  ///< Folders of the workspace, of which the first hundred are made read-only.
  Strings command_lines; ///< What they name in /tmp stays readable.
  const config::AgentProfile* agent = nullptr;
  std::vector<fs::path> skills; ///< Folders that stay readable inside hidden ones.
  bool offline = false;
  fs::path attachments; ///< A folder that it may read although the state folder is hidden.
};

/// Makes a command run in a sandbox, whatever level the settings name. Throws `sandbox_failed` without bubblewrap.
/// `environment` is the user's: an agent's profile may give the command another HOME or PATH.
void confine(platform::Command& command, const Cell& cell, const config::UserConfig& user,
             const platform::Environment& environment);

/// Why no sandbox can be had on this machine, or "". It starts one to see.
std::string problem_with_bubblewrap(const platform::Environment& environment);
std::string advice_without_bubblewrap(const platform::Environment& environment);

/// Whether this process runs in one of agentd's sandboxes.
bool is_inside();

/// If a program's output shows that a sandbox refused it something, a sentence on what would allow it; otherwise "".
std::string explain_refusal(std::string_view output, config::SandboxLevel level, const fs::path& user_config);

} // namespace agentd::sandbox
