#include "agentd/engine/run_site.hpp"

#include "agentd/attachments/variable.hpp"
#include "agentd/core/scope.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/engine/keys.hpp"
#include "agentd/git/seal.hpp"
#include "agentd/runtimes/clients.hpp"
#include "agentd/runtimes/environment.hpp"
#include "agentd/sandbox/repository_files.hpp"
#include "agentd/sandbox/sandbox.hpp"

namespace agentd::engine {
namespace {

fs::path attachments_if_any(const RunSite& site) {
  return site.run.attachments.empty() ? fs::path() : attachments_folder(site.repository, site.run.id);
}

config::SandboxLevel level_for(const RunSite& site, const config::UserConfig& user) {
  const bool is_raised = user.sandbox.level == config::SandboxLevel::off && git::hidden_by_seal(site.shadow);
  return is_raised ? config::SandboxLevel::worktree : user.sandbox.level;
}

sandbox::Cell cell_for(const RunSite& site, const fs::path& directory, const Occupant& occupant) {
  const core::RunSettings& settings = site.run.settings;
  const git::Repository& repository = site.repository;
  sandbox::Cell cell{.workspace = directory,
                     .repository = repository,
                     .user_config = site.run.place.user_config,
                     .secrets = sandbox::find_secrets(repository, settings.exemptions, site.environment, site.folder()),
                     .command_lines = settings.setup,
                     .agent = occupant.agent,
                     .skills = occupant.readable,
                     .offline = occupant.offline,
                     .attachments = attachments_if_any(site)};
  append_new(cell.command_lines, occupant.command_lines);
  append_new(cell.command_lines, settings.verify);
  if (occupant.card != nullptr) {
    append_new(cell.command_lines, occupant.card->verify);
    cell.command_lines.push_back(occupant.card->command);
  }
  if (site.run.is_chat()) {
    cell.worktree_home = directory;                                           // Nothing lies beside it.
    cell.secrets.push_back(fs::path(site.run.place.worktrees).parent_path()); // The other conversations.
  } else if (directory != repository.checkout && directory == tree_in(directory.parent_path())) {
    cell.worktree_home = directory.parent_path();
  } else {
    // A check in the checkout reads there what a worktree would get a copy of.
    const core::PathSet copied(settings.copy);
    std::erase_if(cell.secrets, [&](const fs::path& secret) {
      return copied.contains(secret.lexically_relative(directory).string() + (secret.has_filename() ? "" : "_"));
    });
  }
  if (const auto hidden = git::hidden_by_seal(site.shadow)) {
    cell.secrets.insert(cell.secrets.end(), hidden->begin(), hidden->end());
  }
  return cell;
}

platform::Environment environment_for(const config::AgentProfile* agent, const config::UserConfig& user,
                                      const platform::Environment& inherited) {
  // The built-in agent's children are plain commands: it asks its model from the daemon.
  const config::AgentProfile* program = agent != nullptr && !agent->builtin ? agent : nullptr;
  platform::Environment child = runtimes::child_environment(inherited, program, user.pass_env);
  Strings passed = user.pass_env;
  if (program != nullptr && program->auth == config::Auth::api_key) {
    append_new(passed, runtimes::client_of(*program).api_keys);
  }
  for (const std::string& name : own_key_variables(user)) {
    const bool is_profiles_own = program != nullptr && !program->env.get(name).empty();
    if (!contains(passed, name) && !is_profiles_own && !child.get(name).empty()) {
      child.unset(name);
    }
  }
  return child;
}

} // namespace

fs::path run_folder(const git::Repository& repository, const std::string& run_id) {
  return repository.state_folder() / "runs" / run_id;
}

fs::path attempt_folder(const git::Repository& repository, const AttemptKey& attempt) {
  return run_folder(repository, attempt.run_id) / "attempts" / attempt.task_id / std::to_string(attempt.number);
}

fs::path verification_folder(const git::Repository& repository, const std::string& run_id, int number) {
  return run_folder(repository, run_id) / fmt::format("checks-{}", number);
}

RunSite::RunSite(Engine& engine, const core::Run& stored_run)
    : RunSite(engine.repository(), stored_run, engine.environments().for_run(stored_run)) {}

RunSite::RunSite(git::Repository shared, core::Run stored_run, platform::Environment variables)
    : run(std::move(stored_run)), repository(std::move(shared)), environment(std::move(variables)),
      shadow(folder() / "git", repository, environment) {
  // The linked worktree that the run came from may have been removed since.
  repository.checkout = fs::exists(run.place.checkout) ? fs::path(run.place.checkout) : repository.root;
}

std::string sandbox_obstacle(const config::UserConfig& user, const platform::Environment& environment) {
  const std::string problem =
      user.sandbox.level == config::SandboxLevel::off ? "" : sandbox::problem_with_bubblewrap(environment);
  return problem.empty() ? "" : fmt::format("{}; {}", problem, sandbox::advice_without_bubblewrap(environment));
}

std::string RunSite::sandbox_level() const {
  return name_of(level_for(*this, *config::user_config_in_force(run.place.user_config)));
}

std::string RunSite::explain_refusal(std::string_view output) const {
  const fs::path file = run.place.user_config;
  try {
    return sandbox::explain_refusal(output, config::user_config_in_force(file)->sandbox.level, file);
  } catch (const Error&) {
    return ""; // The failure that is being explained must still be recorded.
  }
}

platform::Command RunSite::command(const fs::path& directory, const std::stop_token& stop,
                                   const Occupant& occupant) const {
  const config::UserConfig user = *config::user_config_in_force(run.place.user_config);
  platform::Environment child = environment_for(occupant.agent, user, environment);
  git::forget_repository(child);
  child.set("HOME", child.home());
  child.set("AGENTD_RUN", run.id);
  child.set(attachments::k_folder_variable, attachments_if_any(*this));
  child.set("PWD", directory);
  platform::Command command{.directory = directory,
                            .environment = child,
                            .timeout = Millis(run.settings.timeout_ms),
                            .stop = stop,
                            .supervised = true};
  if (level_for(*this, user) != config::SandboxLevel::off || occupant.always_confined || occupant.offline) {
    sandbox::Cell cell = cell_for(*this, directory, occupant);
    if (user.sandbox.level == config::SandboxLevel::scope && occupant.card != nullptr && !run.is_chat()) {
      cell.out_of_scope = sandbox::folders_outside(occupant.card->allowed_paths, shadow.git(), run.tree);
    }
    sandbox::confine(command, cell, user, environment);
  }
  return command;
}

} // namespace agentd::engine
