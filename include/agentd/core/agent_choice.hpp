#pragma once

#include "agentd/core/run_state.hpp"

// Which agent can take a task now, given limits, pauses and fallbacks.
namespace agentd::core {

/// The agent that is doing a running task; "" for a command or an edit.
const std::string& agent_at_work(const Run& run, const Task& task);

/// `agent` itself or, while that is paused, a fallback. Nothing if the task must wait.
std::optional<std::string> available_agent(const RunState& state, const std::string& agent);

/// What a ready task of this agent waits for, if the wait will end by itself; else "".
std::string wait_for_agent(const RunState& state, const std::string& agent);

} // namespace agentd::core
