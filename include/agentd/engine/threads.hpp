#pragma once

#include "agentd/config/field.hpp"
#include "agentd/engine/run_edit.hpp"
#include "agentd/engine/run_plan.hpp"

// A thread is a run whose tasks are questions about another run's result. They are answered one at a time.
namespace agentd::engine {

class Engine;

struct Question {
  core::Task task;
  std::string text;
  std::string answer; ///< "" until its task is complete.
};

/// A thread with its first question, for `open_run`. `request` has text, quote and agent.
RunPlan plan_thread(Engine& engine, const std::string& parent_id, const config::Field& request,
                    const platform::Environment& environment);

void add_question(RunEdit& edit, const std::string& text);

/// Oldest first.
std::vector<Question> questions_of(store::Reader& reader, const core::Run& thread);

/// The whole prompt for a question's card.
std::string question_prompt(store::Reader& reader, const core::Run& thread, const core::Card& card,
                            const std::string& attachments, const std::string& feedback);

/// The ids of a run's threads, to be deleted with it. Throws `run_running` if one is.
Strings idle_threads_of(Engine& engine, const std::string& run_id);

} // namespace agentd::engine
