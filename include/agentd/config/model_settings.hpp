#pragma once

#include "agentd/config/user_config.hpp"

namespace agentd::config {

class Field;

/// The user config's `providers` and `models`.
struct ModelSettings {};

ModelSettings read_model_settings(const Field& root);

} // namespace agentd::config
