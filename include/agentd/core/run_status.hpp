#pragma once

#include "agentd/core/run_state.hpp"

// How a run stands, and why.
namespace agentd::core {

/// Why the run lets no task start, or "". The owner's edits cost nothing, so no budget holds them.
std::string hold_on_launches(const Run& run, const std::string& agent = "");

/// Whether one of the engine's jobs is working for it.
bool is_busy(const RunState& state);

/// Its status with the reason, once all that can start has started.
std::pair<RunStatus, std::string> judge_status(const RunState& state);

} // namespace agentd::core
