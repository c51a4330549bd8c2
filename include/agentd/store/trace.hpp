#pragma once

#include "agentd/store/reader.hpp"

#include <functional>

// What a trace reads. A run may have more of it than should be in memory, so each record is handed over by itself.
namespace agentd::store {

/// Oldest first. The texts are valid only during the call.
void for_each_event(Reader& reader, const std::string& run_id,
                    const std::function<void(std::int64_t seq, std::string_view type, std::string_view json)>& visit);

/// Each with only its task, number, outcome, agent, model, times, checks and usage.
void for_each_attempt_outline(Reader& reader, const std::string& run_id,
                              const std::function<void(const core::Attempt&)>& visit);

/// The commits and trees that the run's attempts name.
Strings objects_of_attempts(Reader& reader, const std::string& run_id);

} // namespace agentd::store
