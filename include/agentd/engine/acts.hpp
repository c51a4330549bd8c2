#pragma once

#include "agentd/engine/engine.hpp"

// What people and main agents do to a run, apart from approvals, findings and waivers, which have events of their own.
namespace agentd::engine {

constexpr const char* k_act_event = "owner.acted";

enum class ActKind {
  add_task,
  retry_run,
  retry_task,
  give_back,
  edit,
  cancel_run,
  cancel_task,
  cancel_turns,
  pause,
  resume
};
constexpr auto enum_names(ActKind /*unused*/) {
  return std::array{"add_task",   "retry_run",   "retry_task",   "give_back", "edit",
                    "cancel_run", "cancel_task", "cancel_turns", "pause",     "resume"};
}

struct Act {
  ActKind kind = ActKind::pause;
  std::string task;
  std::string text;               ///< The note of a retry, or the reason for cancelling.
  std::string agent;              ///< The one that a retry gives the task to, if another.
  std::optional<core::Card> card; ///< It takes the place of one with the same id.
  std::optional<core::ResultEdit> edit;
};

/// Reads the data of its event.
void from_json(const Json& in, Act& act);

/// Throws `run_is_replay` for a run that only its recording may move.
void refuse_replay(const core::Run& run);

/// Carries out the act, with an event from which it can be repeated. Of a replay, only the whole can be cancelled.
void perform(Engine& engine, RunEdit& edit, const Act& act);

/// The same for an act from a replay's own recording.
void repeat(Engine& engine, RunEdit& edit, const Act& act);

} // namespace agentd::engine
