#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> follow_up_operations() {
  return {};
}

} // namespace agentd::api
