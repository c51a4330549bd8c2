#pragma once

#include "agentd/platform/files.hpp"

#include <string_view>

namespace agentd::cli {

/// Refuses the option before any work is paid for. It empties no file, as one may also be an input.
void require_writable(std::string_view option, const fs::path& file);

} // namespace agentd::cli
