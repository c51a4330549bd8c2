#include "agentd/api/operation.hpp"

namespace agentd::api {

std::vector<Operation> artefact_operations() {
  return {};
}

} // namespace agentd::api
