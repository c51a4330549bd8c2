#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> replay_verbs() {
  return {};
}

} // namespace agentd::cli
