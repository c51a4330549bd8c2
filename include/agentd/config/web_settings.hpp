#pragma once

#include "agentd/util/text.hpp"

namespace agentd::config {

class Field;

/// The user config's `web`.
struct WebSettings {};

WebSettings read_web_settings(const Field& field);

} // namespace agentd::config
