#pragma once

#include "agentd/platform/files.hpp"

namespace agentd::platform {

struct FileStart {
  std::uint64_t size = 0;
  bool is_link = false;
  std::string bytes; ///< Of a symlink, its target.
};

/// The first `limit` bytes of a plain file or symlink below `folder`; nothing if there is none. It follows no symlink,
/// even one that is put in the way meanwhile. `path` must not hold "..".
std::optional<FileStart> read_beneath(const fs::path& folder, const fs::path& path, std::size_t limit);

} // namespace agentd::platform
