#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> chat_operations() {
  return {};
}

} // namespace agentd::api
