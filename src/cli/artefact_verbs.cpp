#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> artefact_verbs() {
  return {};
}

} // namespace agentd::cli
