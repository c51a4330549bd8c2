#pragma once

#include "agentd/engine/run_plan.hpp"
#include "agentd/evals/case.hpp"

#include <functional>
#include <stop_token>

namespace agentd::engine {
class Engine;
}

namespace agentd::models {
class ScriptPlayer;
}

namespace agentd::evals {

constexpr const char* k_script_model = "script/offline";

/// What the trials of one evaluation share.
struct Setting {
  std::string eval;
  std::string agent; ///< A profile's name; offline, the built-in agent's.
  std::string model; ///< In place of a built-in agent's own, or "".
  bool live = false; ///< If not, each case's script plays the model.
  bool live_search = false;
  Millis timeout{};                  ///< For one trial.
  platform::Environment environment; ///< The caller's.
};

/// One go at one case. Its runs have a user config of their own, so they see none of the user's memory or skills.
class Trial {
public:
  Trial(engine::Engine& engine, const Setting& setting, const Case& subject, fs::path folder, std::stop_token stop);

  engine::Engine& engine() const { return m_engine; }
  const Setting& setting() const { return m_setting; }
  const std::stop_token& stop() const { return m_stop; }

  /// Private, and kept until the evaluation is deleted.
  const fs::path& folder() const { return m_folder; }
  fs::path user_config() const;

  /// For planning a run: the caller's, but leading to the trial's user config.
  platform::Environment planning_environment() const;

  /// A folder run that starts from these files, with these cards on the evaluation's agent and one attempt each.
  engine::RunPlan plan(const Files& files, std::vector<core::Card> cards) const;

  /// A commit with exactly these files, and no parent.
  std::string commit(const Files& files) const;

  /// Marks the run as the evaluation's, and opens it. `prepare` gets its id and place before any task starts.
  core::Run start(engine::RunPlan plan, const std::function<void(const core::Run&)>& prepare = {});

  /// The same for a conversation with one message.
  core::Run start_chat(const std::string& message, const Files& files);

  /// Until the run has ended or waits for a person. Throws `timeout` or `stopped`. What has not ended with the trial is
  /// cancelled.
  core::Run wait(const std::string& run_id) const;

  /// Whether the agent is a built-in one, whose tools and messages agentd sees.
  bool is_builtin() const;

  /// What its runs have used, unless an agent or a model left something unreported.
  std::optional<std::int64_t> tokens() const;
  std::optional<double> cost_usd() const;

  const Strings& runs() const { return m_runs; }

  /// Null in a live evaluation, and for a case without a script.
  const models::ScriptPlayer* player() const { return m_player.get(); }

private:
  void write_user_config();
  void mark(core::Run& run) const;

  engine::Engine& m_engine;
  const Setting& m_setting;
  const Case& m_case;
  const fs::path m_folder;
  const std::stop_token m_stop;
  const std::chrono::steady_clock::time_point m_deadline;
  std::shared_ptr<models::ScriptPlayer> m_player;
  Strings m_runs;
};

/// For a case that needs a model, run offline without a script.
Error no_script();

/// Passed if the run has completed. An error if the agent could not be asked, or another stood in for it.
Check ending_check(engine::Engine& engine, const Setting& setting, const core::Run& run);

/// Those that really answered, as a role or a fallback may have another than was asked for.
Strings models_in(engine::Engine& engine, const Strings& run_ids);

/// Cancels the run unless it has ended.
void abandon_run(engine::Engine& engine, const std::string& run_id, const std::string& reason);

} // namespace agentd::evals
