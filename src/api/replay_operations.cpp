#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> replay_operations() {
  return {};
}

} // namespace agentd::api
