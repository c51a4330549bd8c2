#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> comparison_operations() {
  return {};
}

} // namespace agentd::api
