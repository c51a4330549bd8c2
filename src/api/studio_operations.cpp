#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> studio_operations() {
  return {};
}

} // namespace agentd::api
