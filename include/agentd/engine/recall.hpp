#pragma once

// The built-in agent's calls beside its work: they make room in its context, and fill its memory.

#include "agentd/engine/boundary.hpp"
#include "agentd/memory/agent_memory.hpp"

namespace agentd::engine {

/// Leaves a mark that shortens the context. If no summary can be had, old tool results are at least trimmed.
/// `window` gives the summariser's, and may throw as `ask` does.
void compact(const core::Compaction& plan, const std::function<std::int64_t()>& window, const memory::Ask& ask,
             Boundary& boundary);

/// Counts an answered turn of a conversation. Once the agent has had enough of them, in any conversations, a model
/// picks out what to remember. A failure is told, and does not fail the turn.
void learn_from_turn(OngoingAttempt& attempt, const config::AgentProfile& profile, const memory::Ask& ask,
                     Boundary& boundary);

} // namespace agentd::engine
