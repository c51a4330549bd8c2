#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> planning_tools() {
  return {};
}

} // namespace agentd::api
