#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> model_verbs() {
  return {};
}

} // namespace agentd::cli
