#pragma once

#include "agentd/trace/state.hpp"

namespace agentd::trace {

/// Two runs, aligned by task and step, as the schema Comparison has it. Time and cost never make them differ.
Json compare_runs(const State& left, const State& right);

/// The left run is the one that was expected.
std::optional<core::Divergence> first_divergence(const Json& comparison);

/// Two texts, cut down to the part where they begin to differ.
std::pair<std::string, std::string> where_they_part(std::string_view left, std::string_view right);

} // namespace agentd::trace
