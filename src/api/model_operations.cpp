#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> model_operations() {
  return {};
}

} // namespace agentd::api
