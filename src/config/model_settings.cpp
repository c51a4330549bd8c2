#include "agentd/config/model_settings.hpp"

namespace agentd::config {

ModelSettings read_model_settings(const Field& /*root*/) {
  return {};
}

} // namespace agentd::config
