#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> backup_operations() {
  return {};
}

} // namespace agentd::api
