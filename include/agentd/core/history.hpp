#pragma once

// What a model is shown of a stored history, and how that is kept within its window.

#include "agentd/core/message.hpp"

#include <span>

namespace agentd::core {

using Messages = std::vector<Message>;

/// The history with its marks applied, and with a result for every tool call, as providers demand.
Messages context_of(const Messages& history);

/// Whether the history ends with a whole reply that calls no tool.
bool is_answered(const Messages& history);

/// Errs on the high side. A character outside ASCII counts as a token, as Chinese ones do.
std::int64_t estimate_tokens(std::string_view text);

struct Compaction {
  Messages older;          ///< As the model sees them. Empty if there is nothing to be gained.
  std::int64_t covers = 0; ///< For the mark.
  bool trimming_is_enough = false;
};

/// Chooses where to cut a context that has grown to three quarters of the window; never inside a tool round. After
/// the provider has `refused` it as too long, all goes that can.
Compaction plan_compaction(const Messages& history, std::int64_t fixed, std::int64_t window, bool refused);

/// Messages as text for a summariser, in parts of about `tokens` at most. Long texts lose their middle.
Strings transcript_parts(const Messages& messages, std::int64_t tokens);

/// Notices an agent that gets nowhere.
class ProgressWatch {
public:
  /// A call that took long was waiting for something, and may be repeated.
  void see(const ToolRequest& call, bool failed, bool took_long);

  /// Call this after each round. Says how the agent is stuck, or "".
  std::string end_round();

private:
  Strings m_calls;
  std::string m_repeated;
  bool m_round_had_success = false;
  int m_failed_rounds = 0;
};

} // namespace agentd::core
