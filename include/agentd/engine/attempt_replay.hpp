#pragma once

#include "agentd/engine/ongoing_attempt.hpp"
#include "agentd/engine/playback.hpp"

// Where an attempt of a replay differs from a live one. Each function is for an attempt with `recorded`.
namespace agentd::engine {

/// Ends the replay, and throws.
[[noreturn]] void diverge(const OngoingAttempt& attempt, core::Divergence divergence);

/// Throws if the replay stops first.
Playback::Floor take_floor(const OngoingAttempt& attempt);

/// The built-in agent's next step. It is a divergence if the recording has another kind.
RecordedStep next_step(const OngoingAttempt& attempt, Beat beat);

/// A file of the original attempt, such as its prompt.
std::string recorded_file(const OngoingAttempt& attempt, const std::string& name);

/// It is a divergence if they differ in more than a replay rightly does.
void require_same_prompt(const OngoingAttempt& attempt, const std::string& recorded, const std::string& present);

/// The built-in agent as it was recorded, offline, with the instructions that its profile has here.
config::AgentProfile recorded_profile(const OngoingAttempt& attempt);

/// Whether the original came as far as its files, or failed at a `setup` that is to run again.
bool needs_worktree(const OngoingAttempt& attempt);

/// Gives the attempt what the original had at the end of its turn, unless the built-in agent has just made it again:
/// its files, its result and its decision, and how it ended if that was badly.
void end_turn_as_recorded(OngoingAttempt& attempt);

/// Adds the violations that no tree shows, such as a secret file or a nested repository.
void add_unseen_violations(const OngoingAttempt& attempt, core::Audit& audit);

/// If the original was stopped after its turn, so is this.
void stop_as_recorded(OngoingAttempt& attempt);

/// Waits for the attempt's place among the endings. It is to merge and finish while it has the floor.
Playback::Floor await_ending(OngoingAttempt& attempt);

/// Gives a conversation's folder the files of a recorded snapshot.
void restore_recorded_folder(const OngoingAttempt& attempt, std::size_t snapshot);

/// It is a divergence if the conversation's folder is not as in that snapshot.
void require_recorded_folder(const OngoingAttempt& attempt, std::size_t snapshot);

} // namespace agentd::engine
