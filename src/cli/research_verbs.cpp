#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> research_verbs() {
  return {};
}

} // namespace agentd::cli
