#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> chat_verbs() {
  return {};
}

} // namespace agentd::cli
