#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> profile_operations() {
  return {};
}

} // namespace agentd::api
