#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> agent_memory_operations() {
  return {};
}

} // namespace agentd::api
