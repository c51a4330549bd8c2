#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> schedule_operations() {
  return {};
}

} // namespace agentd::api
