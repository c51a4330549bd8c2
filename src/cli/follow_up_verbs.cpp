#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> follow_up_verbs() {
  return {};
}

} // namespace agentd::cli
