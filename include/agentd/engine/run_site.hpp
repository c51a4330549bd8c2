#pragma once

#include "agentd/config/user_config.hpp"
#include "agentd/core/run.hpp"
#include "agentd/engine/task_tokens.hpp"
#include "agentd/git/shadow.hpp"

namespace agentd::engine {

class Engine;

// Where a run keeps things in the state folder and among the repository's refs.
fs::path run_folder(const git::Repository& repository, const std::string& run_id);
fs::path attempt_folder(const git::Repository& repository, const AttemptKey& attempt);
fs::path verification_folder(const git::Repository& repository, const std::string& run_id, int number);
inline fs::path attachments_folder(const git::Repository& repository, const std::string& run_id) {
  return run_folder(repository, run_id) / "attachments";
}

inline fs::path log_file(const fs::path& folder) {
  return folder / "output.log";
}
inline std::string ref_prefix(const std::string& run_id) {
  return "refs/agentd/" + run_id;
}

// Below the run's folder of worktrees, each has a home: its files in "tree", and its git directory and result beside.
inline fs::path attempt_home(const core::Run& run, const std::string& task_id, int number) {
  return fs::path(run.place.worktrees) / "tasks" / fmt::format("{}-{}", task_id, number);
}
inline fs::path tree_in(const fs::path& home) {
  return home / "tree";
}
inline fs::path attempt_worktree(const core::Run& run, const std::string& task_id, int number) {
  return tree_in(attempt_home(run, task_id, number));
}

/// For whom a program runs. A run's own checks have neither; a card's `command` and checks have no agent.
struct Occupant {
  const core::Card* card = nullptr;
  const config::AgentProfile* agent = nullptr;
  bool always_confined = false; ///< Also where the sandbox is off.
  bool offline = false;
  std::vector<fs::path> readable; ///< Folders that it needs although they may be hidden, such as skills.
  Strings command_lines;          ///< Its own, if the card and the run do not name them.
};

/// Why the sandbox that the user's settings ask for cannot run here, or "".
std::string sandbox_obstacle(const config::UserConfig& user, const platform::Environment& environment);

/// A run with the means to do git work for it.
struct RunSite {
  RunSite(Engine& engine, const core::Run& stored_run);
  RunSite(git::Repository shared, core::Run stored_run, platform::Environment variables);

  fs::path folder() const { return run_folder(repository, run.id); }

  /// For the repository's refs, with hooks off.
  git::Git refs() const { return git::Git::quiet(repository.root, environment); }

  /// How agents, `setup` and checks are run in a folder, with the run's time-out.
  platform::Command command(const fs::path& directory, const std::stop_token& stop,
                            const Occupant& occupant = {}) const;

  /// The name of the level that `command` applies.
  std::string sandbox_level() const;

  /// If a program's output shows a write that the sandbox refused, the setting that would allow it; else "".
  std::string explain_refusal(std::string_view output) const;

  core::Run run;
  git::Repository repository;
  platform::Environment environment;
  git::Shadow shadow;
};

} // namespace agentd::engine
