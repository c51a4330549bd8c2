#pragma once

#include "agentd/platform/files.hpp"

#include <vector>

namespace agentd::platform {

/// For the failure of a program that does not say why it could not write: "; the disk of FOLDER is full", or
/// read-only, for the first of these folders that is so. Otherwise "".
std::string disk_trouble(const std::vector<fs::path>& folders);

} // namespace agentd::platform
