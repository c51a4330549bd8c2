#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> eval_verbs() {
  return {};
}

} // namespace agentd::cli
