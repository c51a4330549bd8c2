#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> attachment_operations() {
  return {};
}

} // namespace agentd::api
