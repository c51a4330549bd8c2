#pragma once

#include "agentd/trace/state.hpp"

namespace agentd::trace {

/// One thing that was said to, by or for a task's agent.
struct Step {
  int attempt = 0;
  std::string kind; ///< prompt, model, tool, search or summary.
  std::string name; ///< Of the model, tool or source.
  std::string code; ///< Why it failed, or "".
  std::string text;
  std::string hash; ///< Of what must be the same in a run that does the same.
  std::string time;
  std::int64_t duration_ms = 0;
  std::optional<core::Usage> usage;
};

/// By task, in order. Their hashes are still to be set.
std::map<std::string, std::vector<Step>> steps_of(const State& state);

/// Either may be null: that run has no such step.
using StepPair = std::pair<const Step*, const Step*>;

/// Pairs steps with the same hash, keeping their order, and then those of one kind that stand in each other's place.
std::vector<StepPair> align(const std::vector<Step>& left, const std::vector<Step>& right);

} // namespace agentd::trace
