#include "agentd/core/agent_choice.hpp"

#include <algorithm>

namespace agentd::core {
namespace {

const AgentState& state_of(const RunState& state, const std::string& agent) {
  static const AgentState unlimited;
  const auto found = state.agents.find(agent);
  return found == state.agents.end() ? unlimited : found->second;
}

bool has_free_slot(const RunState& state, const std::string& agent) {
  const auto working = std::ranges::count_if(
      state.tasks.running(), [&](Position at) { return agent_at_work(state.run, state.tasks[at]) == agent; });
  return working < state_of(state, agent).slots;
}

} // namespace

const std::string& agent_at_work(const Run& run, const Task& task) {
  static const std::string none;
  const auto stand_in = run.stand_ins.find(task.id);
  return task.by_owner ? none : stand_in == run.stand_ins.end() ? task.agent : stand_in->second;
}

std::optional<std::string> available_agent(const RunState& state, const std::string& agent) {
  std::string candidate = agent;
  // The bound ends a circle of fallbacks.
  for (std::size_t step = 0; step <= state.agents.size() && !state.run.stopped_agents.contains(candidate); ++step) {
    const AgentState& standing = state_of(state, candidate);
    if (standing.paused_until.empty()) {
      return has_free_slot(state, candidate) ? std::optional(candidate) : std::nullopt;
    }
    if (standing.fallback.empty()) {
      break;
    }
    candidate = standing.fallback;
  }
  return std::nullopt;
}

std::string wait_for_agent(const RunState& state, const std::string& agent) {
  if (state.run.stopped_agents.contains(agent) || available_agent(state, agent)) {
    return "";
  }
  const std::string& until = state_of(state, agent).paused_until;
  return until.empty() ? fmt::format("{}, which is doing as many tasks as its max_parallel allows", agent)
                       : fmt::format("{}, which has hit a usage limit and is paused until {}", agent, until);
}

} // namespace agentd::core
