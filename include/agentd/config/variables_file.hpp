#pragma once

#include "agentd/platform/environment.hpp"

namespace agentd::config {

/// The assignments of a file in the key file's format, whatever else it holds. Throws if it cannot be read.
platform::Environment variables_in(const fs::path& file);

} // namespace agentd::config
