#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> backup_verbs() {
  return {};
}

} // namespace agentd::cli
