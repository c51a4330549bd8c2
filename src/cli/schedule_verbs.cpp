#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> schedule_verbs() {
  return {};
}

} // namespace agentd::cli
