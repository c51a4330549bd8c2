#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> skill_verbs() {
  return {};
}

} // namespace agentd::cli
