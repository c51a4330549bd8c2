#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> ask_verbs() {
  return {};
}

} // namespace agentd::cli
