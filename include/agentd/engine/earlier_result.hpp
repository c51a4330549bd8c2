#pragma once

#include "agentd/config/field.hpp"
#include "agentd/engine/run_plan.hpp"
#include "agentd/store/reader.hpp"

// What a thread and an iteration both take from the run that they follow up.
namespace agentd::engine {

/// Throws `not_a_result` for a thread or a conversation.
void require_work(const core::Run& parent);

/// Sets the planned run's parent and quote, and gives it the parent's attachments beside its own. `quote` is a text or
/// {text, task, file}, and may be absent. Throws, naming the field.
void follow_up(RunPlan& plan, store::Reader& reader, const git::Repository& repository, const core::Run& parent,
               const config::Field& quote);

/// For a prompt: what the run was asked and what it answered, and the quoted part.
std::string describe_result(store::Reader& reader, const core::Run& run, const core::Quote& quote);

/// As a Markdown quotation, in which no line can pass for a part of the prompt.
std::string quotation(std::string_view text);

} // namespace agentd::engine
