#pragma once

#include "agentd/platform/files.hpp"

#include <functional>

namespace agentd::platform {

/// Calls `visit` with the path from `root` of each plain file that is `depth` folders below it. It follows no link, and
/// leaves out what it cannot open. As it reads only names, it is several times quicker than `walk`.
void for_each_file_at_depth(const fs::path& root, int depth, const std::function<void(const std::string&)>& visit);

} // namespace agentd::platform
