#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> eval_operations() {
  return {};
}

} // namespace agentd::api
