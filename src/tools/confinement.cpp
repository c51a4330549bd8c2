#include "agentd/tools/confinement.hpp"

#include "agentd/sandbox/repository_files.hpp"
#include "agentd/sandbox/sandbox.hpp"

namespace agentd::tools {
namespace {

config::SandboxLevel confine(platform::Command& command, const fs::path& root, const Limits& limits) {
  if (sandbox::is_inside()) {
    return config::SandboxLevel::worktree;
  }
  const platform::Environment& environment = command.environment;
  sandbox::Cell cell{
      .workspace = root, .user_config = config::user_config_file(environment), .command_lines = command.arguments};
  const config::UserConfig user = config::load_user_config(cell.user_config);
  if (user.sandbox.level == config::SandboxLevel::off) {
    return user.sandbox.level;
  }
  const git::Git git = git::Git::quiet(command.directory, environment);
  if (const auto top = git.value_if_any({"rev-parse", "--show-toplevel"})) {
    cell.workspace = *top;
    cell.repository = git::find_repository(*top, environment);
    if (const fs::path home = cell.workspace.parent_path();
        cell.workspace != cell.repository->checkout && fs::exists(home / "git" / git::k_checkout_marker)) {
      cell.worktree_home = home;
    }
    cell.secrets = sandbox::find_secrets(*cell.repository, limits.exemptions, environment,
                                         environment.state_home() / "agentd/tool");
    if (user.sandbox.level == config::SandboxLevel::scope && limits.card && git::resolve_commit(git, "HEAD")) {
      cell.out_of_scope = sandbox::folders_outside(limits.card->allowed_paths, git, "HEAD");
    }
  }
  sandbox::confine(command, cell, user);
  return user.sandbox.level;
}

} // namespace

ConfinedResult run_confined(platform::Command command, const fs::path& root, const Limits& limits) {
  try {
    const config::SandboxLevel level = confine(command, root, limits);
    return {platform::run_process(command), level};
  } catch (const Error& error) {
    if (error.code() != "sandbox_failed") {
      throw;
    }
    throw Error(error.kind(), error.code(),
                fmt::format("{}; {}", error.what(), sandbox::advice_without_bubblewrap(command.environment)));
  }
}

} // namespace agentd::tools
