#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> change_review_operations() {
  return {};
}

} // namespace agentd::api
