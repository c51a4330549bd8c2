#pragma once

#include "agentd/platform/files.hpp"

#include <vector>

namespace agentd::platform {

/// Where an absolute path leads once ".." and links are followed, even a link to a file that does not exist yet.
fs::path real_path(const fs::path& path);

/// The way down from `folder` to `path`, by their names alone: "" for the folder itself, nothing outside it.
std::optional<std::string> path_below(const fs::path& path, const fs::path& folder);

/// What a shell would make of the wildcards in a path's last name.
std::vector<fs::path> files_matching(const fs::path& pattern);

} // namespace agentd::platform
