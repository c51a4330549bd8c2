#pragma once

#include "agentd/core/run.hpp"
#include "agentd/core/task_graph.hpp"

#include <limits>

namespace agentd::core {

/// How an agent stands in the whole daemon.
struct AgentState {
  int slots = std::numeric_limits<int>::max(); ///< What other runs leave of its `max_parallel`.
  std::string paused_until;                    ///< "" unless it has hit a limit.
  std::string fallback;
};

/// Everything that the rules decide from.
struct RunState {
  Run run;
  TaskGraph tasks;
  std::vector<Finding> serious_findings;    ///< The open P0 and P1 ones.
  std::vector<Approval> approvals;          ///< The pending ones, and the answers that concern the whole run.
  std::map<std::string, AgentState> agents; ///< One that is not here has no limit.
};

} // namespace agentd::core
