#pragma once

#include "agentd/cli/verb.hpp"
#include "agentd/core/budget.hpp"
#include "agentd/platform/keyboard.hpp"

// A conversation's turns in the terminal.
namespace agentd::cli {

std::string conversation_path(const std::string& run_id);

/// The stored messages of a conversation, or of one turn, for reading.
std::string transcript(daemon::Link& link, const std::string& run_id, const std::string& turn = "");

struct Turn {
  std::string run_id;
  std::string id;
  std::int64_t after = 0; ///< The last event that has been shown.
  std::string status;     ///< Its task's once it has ended, else "running" or "waiting".
  std::string reason;
  std::string reply; ///< What the agent said last.
  std::optional<core::Usage> usage;
};

/// Sends a message once, even if the daemon is replaced meanwhile.
Turn send_message(daemon::Link& link, const std::string& run_id, const std::string& text);

/// A POST with the caller's environment, repeated safely if the daemon dies before it answers.
Json post_once(daemon::Link& link, const std::string& path, const Json& body);

enum class Shown { own_turn, every_turn };

/// Shows replies on standard output as they come, unless --json was given, and tool calls and notes on standard error,
/// until the turn ends or waits for a decision that is not made here. Ctrl-C cancels it; a second stops waiting.
Turn follow_turn(Invocation& invocation, Turn turn, platform::Interrupts& interrupts, Shown shown);

} // namespace agentd::cli
