#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> studio_verbs() {
  return {};
}

} // namespace agentd::cli
