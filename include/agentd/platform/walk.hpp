#pragma once

#include "agentd/platform/files.hpp"

#include <functional>
#include <stop_token>

namespace agentd::platform {

/// What a file is, without following a symlink.
struct FileStatus {
  std::uint32_t mode = 0; ///< Its type and permissions.
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::int64_t changed_at = 0; ///< Unlike the modification time, this cannot be set back.
  bool is_folder = false;
  bool is_plain = false;
  bool has_other_names = false; ///< A plain file with hard links.
};

/// Calls `visit` with the path from `root` of everything below it, and enters the folders for which it returns true.
/// It may remove what it is given. Returns false if something could not be read.
bool walk(const fs::path& root, const std::function<bool(const std::string&, const FileStatus&)>& visit);

/// The bytes in a file, or in the files below a folder.
std::uint64_t size_of_tree(const fs::path& path);

/// As `remove_tree`, but gives up soon after a stop.
void remove_tree_until(const fs::path& folder, const std::stop_token& stop);

} // namespace agentd::platform
