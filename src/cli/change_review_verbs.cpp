#include "agentd/cli/verb.hpp"

namespace agentd::cli {

std::vector<Verb> change_review_verbs() {
  return {};
}

} // namespace agentd::cli
