#include "agentd/evals/suite.hpp"

namespace agentd::evals {

const std::vector<Kind>& all_kinds() {
  static const std::vector<Kind> kinds = {agent_kind(), research_kind(), coding_kind()};
  return kinds;
}

} // namespace agentd::evals
