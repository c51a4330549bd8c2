#pragma once

#include "agentd/core/activity.hpp"
#include "agentd/runtimes/runtime.hpp"

namespace agentd::runtimes {

/// An earlier conversation to go on with.
struct Conversation {
  std::string session_id;
  core::Usage used;      ///< By its earlier turns, which a CLI may count again.
  std::string directory; ///< Where its last turn ran.
};

/// One start of an agent. The callbacks are called on the caller's thread.
struct Turn {
  platform::Command command; ///< All but the arguments. Its input is the prompt.
  std::optional<Conversation> resume;
  std::optional<double> cost_left_usd;
  platform::OutputSink on_output = [](std::string_view) {};
  std::function<void(const core::Step&)> on_step = [](const core::Step&) {};

  /// Told the session and this turn's usage so far, when either changes.
  std::function<void(const Conclusion&)> on_progress = [](const Conclusion&) {};

  /// Why the agent may not do something that it asks leave for, or "".
  std::function<std::string(const core::Action&)> objection_to = [](const core::Action&) { return ""; };
};

/// What can help after a failure: another attempt, time, or only the user.
enum class Remedy { retry, wait, stop };

struct AgentResult {
  platform::Ending ending = platform::Ending::exited;
  std::string code; ///< A stable name for the failure; "" if there was none.
  std::string reason;
  std::string output; ///< The end of what it printed, as far as that helps a next attempt.
  Remedy remedy = Remedy::retry;
  std::optional<Millis> resets_in; ///< How long to wait, if the agent said.
  Conclusion conclusion;           ///< Its usage is that of this turn alone.
};

/// The profile that runs a card's `command`.
config::AgentProfile shell_profile(const std::string& command);

/// Runs an agent to its end.
AgentResult run_agent(const config::AgentProfile& profile, Turn turn);

} // namespace agentd::runtimes
