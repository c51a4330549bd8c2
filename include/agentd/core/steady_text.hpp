#pragma once

#include "agentd/core/run.hpp"

// Taking out of a text what rightly differs between two runs that do the same.
namespace agentd::core {

/// With a mark in place of the run's id and folders.
std::string without_run(std::string_view text, const Run& run);

/// The same, and in place of times, durations and git's object ids. For what agentd and programs write: in an agent's
/// own words, a date is content.
std::string steady_text(std::string_view text, const Run& run);

} // namespace agentd::core
