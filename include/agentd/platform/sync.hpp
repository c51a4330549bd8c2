#pragma once

#include "agentd/platform/files.hpp"

namespace agentd::platform {

/// Returns once all that was written to the file system that holds this path is on disk.
void sync_file_system(const fs::path& path);

} // namespace agentd::platform
