#pragma once

#include "agentd/engine/engine.hpp"

// The owner's ways of stepping in on one task.
namespace agentd::engine {

/// Leaves a note for a task's agent, now or when it starts.
void leave_note(RunEdit& edit, const std::string& task_id, const std::string& text);

/// The notes that the attempt's agent has not seen, put for it; or "", which costs one read. They then count as seen.
std::string take_notes(Engine& engine, const AttemptKey& key);

/// Makes the owner's edit the task's next attempt. Its descendants run again.
void edit_result(RunEdit& edit, const std::string& task_id, const core::ResultEdit& changes);

/// Gives a task that is not running to another agent.
void change_agent(Engine& engine, RunEdit& edit, const std::string& task_id, const std::string& agent);

} // namespace agentd::engine
