#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> research_operations() {
  return {};
}

} // namespace agentd::api
