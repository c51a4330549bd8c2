#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> pull_request_operations() {
  return {};
}

} // namespace agentd::api
