#pragma once

// A conversation is a run whose tasks are its turns.

#include "agentd/core/message.hpp"
#include "agentd/engine/ongoing_attempt.hpp"

namespace agentd::engine {

struct NewChat {
  std::string agent; ///< "": the default agent if that is a built-in one, else `builtin`.
  std::string model;
  std::string title;
  core::Budget budget;
};

/// Throws `no_model`, or as `builtin_profile` does.
void require_chat_agent(const std::string& agent, const std::string& model, const fs::path& user_config,
                        const platform::Environment& environment);

/// A checked run that has no id yet.
core::Run plan_chat(const git::Repository& repository, const NewChat& chat, const platform::Environment& environment);

/// Stores the user's message with a turn for it, which starts once those before it have ended.
core::Message add_turn(RunEdit& edit, const std::string& text);

/// Takes up the last turn again. An earlier one cannot be: later turns have gone on from how it ended.
void retry_turn(RunEdit& edit, const std::string& turn, const std::string& note);

/// Stops the turn that is running and those that wait. The conversation can go on.
void cancel_turns(RunEdit& edit);

/// The whole of a turn's attempt.
void run_chat_turn(OngoingAttempt& attempt);

} // namespace agentd::engine
