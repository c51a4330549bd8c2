#include "agentd/tools/confinement.hpp"

#include "agentd/platform/paths.hpp"
#include "agentd/sandbox/repository_files.hpp"
#include "agentd/sandbox/sandbox.hpp"

namespace agentd::tools {
namespace {

config::SandboxLevel confine(platform::Command& command, const fs::path& root, const Limits& limits) {
  if (sandbox::is_inside()) {
    return config::SandboxLevel::worktree;
  }
  const platform::Environment environment = platform::Environment::current();
  sandbox::Cell cell{
      .workspace = root, .user_config = config::user_config_file(environment), .command_lines = command.arguments};
  const config::UserConfig user = config::load_user_config(cell.user_config);
  if (user.sandbox.level == config::SandboxLevel::off) {
    return user.sandbox.level;
  }
  // Not asked in a subfolder, where an earlier command may have left a ".git" that names another top.
  const git::Git git =
      git::Git::quiet(platform::path_below(command.directory, root) ? root : command.directory, environment);
  if (const auto top = git.value_if_any({"rev-parse", "--show-toplevel"})) {
    cell.workspace = *top;
    cell.repository = git::find_repository(*top, environment);
    // A task's private git directory stays read-only too, since the other tools run git on it unconfined.
    cell.readable = git.value({"rev-parse", "--absolute-git-dir"});
    cell.secrets = sandbox::find_secrets(*cell.repository, limits.exemptions, environment,
                                         environment.state_home() / "agentd/tool");
    if (user.sandbox.level == config::SandboxLevel::scope && limits.card && git::resolve_commit(git, "HEAD")) {
      cell.out_of_scope = sandbox::folders_outside(limits.card->allowed_paths, git, "HEAD");
    }
  }
  sandbox::confine(command, cell, user, environment);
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
