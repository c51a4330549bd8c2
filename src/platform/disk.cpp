#include "agentd/platform/disk.hpp"

#include <fmt/core.h>

#include <sys/statvfs.h>

namespace agentd::platform {

std::string disk_trouble(const std::vector<fs::path>& folders) {
  constexpr std::uint64_t k_next_to_nothing = 1U << 20U; // The program may have removed what it had written.
  for (const fs::path& folder : folders) {
    struct statvfs disk{};
    if (statvfs(folder.c_str(), &disk) != 0) {
      continue;
    }
    if ((disk.f_flag & ST_RDONLY) != 0) {
      return fmt::format("; the disk of {} is read-only", folder.string());
    }
    // Some filesystems count neither blocks nor files.
    if ((disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < k_next_to_nothing) ||
        (disk.f_files > 0 && disk.f_favail == 0)) {
      return fmt::format("; the disk of {} is full", folder.string());
    }
  }
  return "";
}

} // namespace agentd::platform
