#pragma once

#include "agentd/engine/engine.hpp"

// The owner's ways of stepping in on one task.
namespace agentd::engine {

/// The owner's words as they may be stored for this task: for the built-in agent, without keys.
std::string note_for(Engine& engine, const RunEdit& edit, const std::string& task_id, const std::string& text);

/// Leaves a note for a task's agent, now or when it starts.
void leave_note(RunEdit& edit, const std::string& task_id, const std::string& text);

/// The notes that the attempt's agent has not seen, put for it; or "", which costs one read. They then count as seen.
std::string take_notes(Engine& engine, const AttemptKey& key);

/// An edit starts from the agent's work, not from an earlier edit that was cut short or failed.
void forget_unfinished_edits(std::vector<core::Attempt>& attempts);

/// The patch as git takes it. Throws `invalid_patch` unless it applies to the task's work and stays in its scope, so
/// that a slip costs no rerun.
std::string checked_patch(Engine& engine, const std::string& run_id, const std::string& task_id, std::string patch);

/// Makes the owner's edit the task's next attempt. Its descendants run again.
void edit_result(RunEdit& edit, const std::string& task_id, const core::ResultEdit& changes);

/// Gives a task that is not running to another agent.
void change_agent(Engine& engine, RunEdit& edit, const std::string& task_id, const std::string& agent);

} // namespace agentd::engine
