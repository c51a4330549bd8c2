#pragma once

#include "agentd/util/json_fwd.hpp"
#include "agentd/util/text.hpp"

namespace agentd::config {

/// A value as YAML for a person to edit. In each map, those of `first` come before the other keys.
std::string as_yaml(const Json& value, const Strings& first = {});

} // namespace agentd::config
