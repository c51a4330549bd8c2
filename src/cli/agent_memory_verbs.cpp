#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> agent_memory_verbs() {
  return {};
}

} // namespace agentd::cli
