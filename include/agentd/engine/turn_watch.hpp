#pragma once

#include "agentd/engine/ongoing_attempt.hpp"
#include "agentd/runtimes/agent_process.hpp"

#include <condition_variable>

namespace agentd::engine {

/// Stands by while an attempt's agent or command runs. It stores what that uses as it goes, so that a crash loses no
/// spending, and stops it when it stalls or reaches a budget.
class TurnWatch {
public:
  TurnWatch(OngoingAttempt& attempt, const config::AgentProfile& profile);
  TurnWatch(const TurnWatch&) = delete;
  TurnWatch& operator=(const TurnWatch&) = delete;
  ~TurnWatch();

  /// Runs one turn under watch.
  runtimes::AgentResult run(runtimes::Turn turn);

  /// Brings the stored attempt and its run's spending up to date, and returns the attempt.
  core::Attempt book(RunEdit& edit);

  /// Ends the attempt if it or its run has reached a budget, as of the last booking. Returns whether it did.
  bool end_if_over_budget();

  /// Ends an attempt whose turn was stopped, with the reason: the owner or the daemon, silence, or a budget.
  void end_as_stopped();

  bool is_over_budget();

private:
  using Clock = std::chrono::steady_clock;

  /// What the turn's thread and the watch's share.
  struct Seen {
    std::string session_id;
    std::string model;
    std::optional<core::Usage> earlier_turns;
    std::optional<core::Usage> this_turn;
    std::optional<Clock::time_point> finished_at;
    bool usage_changed = false;
    bool has_new_steps = false;
    bool stalled = false;
    Clock::time_point last_output;
  };

  bool end_if_stalled();
  void see(const runtimes::Conclusion& conclusion);
  void watch(const std::stop_token& ended, std::stop_source turn);
  bool is_booking_due(Millis since_last);
  std::optional<core::Usage> usage();
  core::Spending task_spending();
  std::optional<double> cost_left();

  OngoingAttempt& m_attempt;
  const config::AgentProfile& m_profile;
  const core::Budget m_task_budget;
  const std::optional<Millis> m_stall_timeout;
  const Clock::time_point m_started = Clock::now();
  std::mutex m_mutex;
  std::condition_variable_any m_changed;
  Seen m_seen;
  double m_run_cost_usd = 0;
  int m_tasks_at_once = 1;
};

/// Takes over what was stored while the agent ran, and returns whether it gets a further turn: for a note that no hook
/// could hand over, or because it has only used up its share of the run's money. If not, the phase moves on; no result
/// is accepted after that, so this sees every one that was acknowledged.
bool close_turn(OngoingAttempt& attempt, TurnWatch& watch, const runtimes::AgentResult& agent);

} // namespace agentd::engine
