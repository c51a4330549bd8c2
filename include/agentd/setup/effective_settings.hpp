#pragma once

#include "agentd/platform/environment.hpp"

namespace agentd::setup {

struct Setting {
  std::string value;  ///< With "[hidden]" for all that may be a key.
  std::string origin; ///< "default", "environment: VARIABLE", ".env: VARIABLE" or "config.yaml:LINE".
};

/// The user's settings as they now apply, by dotted name. `environment` is without the key file's variables.
std::map<std::string, Setting> effective_settings(const platform::Environment& environment);

} // namespace agentd::setup
