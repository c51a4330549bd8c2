#pragma once

#include "agentd/platform/files.hpp"

#include <vector>

namespace agentd::platform {

/// Where an absolute path leads once ".." and links are followed, even a link to a file that does not exist yet.
fs::path real_path(const fs::path& path);

/// The way down from `folder` to `path`, by their names alone: "" for the folder itself, nothing outside it.
std::optional<std::string> path_below(const fs::path& path, const fs::path& folder);

/// "a/b" and "a" for the relative path "a/b/c".
std::vector<fs::path> parents_of(const fs::path& path);

/// The uppermost of those that is a link in `folder`, so that the path itself lies elsewhere.
std::optional<fs::path> link_above(const fs::path& folder, const fs::path& path);

/// What a shell would make of the wildcards in a path's last name.
std::vector<fs::path> files_matching(const fs::path& pattern);

} // namespace agentd::platform
