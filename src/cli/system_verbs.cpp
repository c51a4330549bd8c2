#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> system_verbs() {
  return {};
}

} // namespace agentd::cli
