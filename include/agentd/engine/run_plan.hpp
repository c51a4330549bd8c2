#pragma once

#include "agentd/config/document.hpp"
#include "agentd/config/user_config.hpp"
#include "agentd/core/run.hpp"
#include "agentd/engine/environments.hpp"
#include "agentd/git/repository.hpp"

namespace agentd::config {
struct RunFile;
}

namespace agentd::engine {

/// A run file worked out against a repository. Making one changes nothing.
struct RunPlan {
  core::Run run; ///< Without an id. From the working tree, its `base` is HEAD, or "" if there is no commit yet.
  std::vector<core::Card> cards;
  std::vector<fs::path> attachments; ///< Checked files, to be kept with the run under their own names.
  std::string named_base; ///< As it was given, such as HEAD. A queued run looks it up again when its turn comes.
  Strings obstacles;      ///< Programs that are missing. A run with any cannot be opened.
};

/// `base` overrides the file's. Throws for a bad file, naming its line.
RunPlan plan_run(const git::Repository& repository, const config::Document& run_file, const std::string& base,
                 const platform::Environment& environment);

/// The same for a file that has been read, or that agentd has made up itself.
RunPlan plan_run(const git::Repository& repository, config::RunFile file, const std::string& base,
                 const platform::Environment& environment);

/// Throws `tool_missing`.
void require_no_obstacle(const RunPlan& plan);

/// Gives a card the run's agent if it names none, and turns "none" into no agent.
void settle_agent(core::Card& card, const std::string& run_agent);

/// Throws if the card's agent is unknown or its program is missing.
void require_agent(const core::Card& card, const core::Run& run, const Environments& environments);
void require_agent(const core::Card& card, const fs::path& user_config, const platform::Environment& environment);

} // namespace agentd::engine
