#pragma once

#include "agentd/util/json_fwd.hpp"

#include <string>

namespace agentd::cli {

/// Its reason, and below that the lines in which the two sides differ.
std::string describe_divergence(const Json& divergence);

} // namespace agentd::cli
