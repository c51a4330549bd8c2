#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> comparison_verbs() {
  return {};
}

} // namespace agentd::cli
