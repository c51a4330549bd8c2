#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> workspace_operations() {
  return {};
}

} // namespace agentd::api
