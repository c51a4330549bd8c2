#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> pull_request_verbs() {
  return {};
}

} // namespace agentd::cli
