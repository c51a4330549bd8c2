#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> skill_operations() {
  return {};
}

} // namespace agentd::api
