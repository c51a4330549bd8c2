#pragma once

#include "agentd/core/activity.hpp"
#include "agentd/engine/task_tokens.hpp"

namespace agentd::engine {

class Engine;

/// Why a running attempt's agent may not do this, in words for the agent; or "". A refusal is recorded.
std::string objection_to(Engine& engine, const AttemptKey& key, const core::Action& action);

} // namespace agentd::engine
