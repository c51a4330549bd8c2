#pragma once

#include "agentd/core/activity.hpp"
#include "agentd/engine/task_tokens.hpp"

namespace agentd::engine {

class Engine;

/// All that one call of an agent's tool is about to do.
struct ToolCall {
  std::string folder; ///< What relative paths start from; by default the worktree.
  std::string command;
  Strings reads;
  Strings writes;
  Strings removals;
  bool exact = false; ///< Only the card's paths may be written: no scratch, ignored or lock file.
};

/// Why a running attempt's agent may not do this, in words for the agent; or "". A refusal is recorded.
std::string objection_to(Engine& engine, const AttemptKey& key, const ToolCall& call);
std::string objection_to(Engine& engine, const AttemptKey& key, const core::Action& action);

} // namespace agentd::engine
