#include "agentd/config/web_settings.hpp"

namespace agentd::config {

WebSettings read_web_settings(const Field& /*field*/) {
  return {};
}

} // namespace agentd::config
