#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> request_operations() {
  return {};
}

} // namespace agentd::api
