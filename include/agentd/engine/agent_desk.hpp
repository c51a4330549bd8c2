#pragma once

#include "agentd/config/user_config.hpp"
#include "agentd/engine/engine.hpp"

namespace agentd::engine {

/// The time that an agent rests after it has hit a usage limit.
struct AgentPause {
  std::string until;
  std::string reason;
  int strikes = 0; ///< Earlier pauses in a row with no work between, which lengthen this one.
};

struct LimitHit {
  std::string reason;
  std::optional<Millis> resets_in;
  bool after_work = false; ///< The model had answered in that turn.
};

/// Those that have not ended, by agent. They are stored, and so outlast the daemon.
std::map<std::string, AgentPause> agent_pauses(store::Reader& reader);

/// The user's settings for a run's rules, which cannot fail: none, if they were never readable.
std::shared_ptr<const config::UserConfig> user_config_of(const core::Run& run);

/// Shares agents among the daemon's runs. Only the writer's thread uses it.
class AgentDesk {
public:
  explicit AgentDesk(Engine& engine) : m_engine(engine) {}

  /// Tells a run's rules how each agent stands.
  void brief(RunEdit& edit);

  /// Notes what a run now uses and waits for, and sees to it that waiting runs are advanced when they can go on.
  void follow_up(RunEdit& edit);

  /// An agent that is turned away time after time, and has no fallback, is stopped for the run.
  static void pause(RunEdit& edit, const std::string& agent, const LimitHit& hit);
  void end_pause(store::Transaction& transaction, const std::string& agent);

private:
  using Counts = std::map<std::string, int>;

  void wake(store::Transaction& transaction, const std::string& except_run);
  void set_alarm(RunEdit& edit, const std::string& time);

  Engine& m_engine;
  std::map<std::string, Counts> m_working;     ///< By run, how many tasks each agent is doing.
  std::set<std::string> m_waiting;             ///< Runs with a task that waits for an agent.
  std::map<std::string, std::string> m_alarms; ///< By run, when the first pause ends.
};

} // namespace agentd::engine
