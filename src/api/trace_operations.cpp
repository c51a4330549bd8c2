#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> trace_operations() {
  return {};
}

} // namespace agentd::api
