#pragma once

#include "agentd/platform/files.hpp"

namespace agentd::platform {

/// As `read_file`, for a place that another process may be changing: nothing unless what was opened is a plain file at
/// exactly this path, which has no link in it.
std::optional<std::string> read_plain_file(const fs::path& real, std::size_t limit);

} // namespace agentd::platform
