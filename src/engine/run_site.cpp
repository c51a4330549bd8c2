#include "agentd/engine/run_site.hpp"

#include "agentd/engine/engine.hpp"
#include "agentd/runtimes/environment.hpp"

namespace agentd::engine {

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

std::string sandbox_obstacle(const config::UserConfig& user, const platform::Environment& /*environment*/) {
  return user.sandbox.level == config::SandboxLevel::scope ? "the sandbox level \"scope\" is not available" : "";
}

std::string RunSite::sandbox_level() const {
  return "off";
}

std::string RunSite::explain_refusal(std::string_view /*output*/) const {
  return "";
}

platform::Command RunSite::command(const fs::path& directory, const std::stop_token& stop,
                                   const Occupant& occupant) const {
  const config::UserConfig user = config::load_user_config(run.place.user_config);
  platform::Environment child = runtimes::child_environment(environment, occupant.agent, user.pass_env);
  git::forget_repository(child);
  child.set("HOME", child.home());
  child.set("AGENTD_RUN", run.id);
  child.set("PWD", directory);
  return {.directory = directory,
          .environment = child,
          .timeout = Millis(run.settings.timeout_ms),
          .stop = stop,
          .supervised = true};
}

} // namespace agentd::engine
