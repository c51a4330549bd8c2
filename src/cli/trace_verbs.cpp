#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> trace_verbs() {
  return {};
}

} // namespace agentd::cli
