#include "agentd/platform/beneath.hpp"

#include <algorithm>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace agentd::platform {

std::optional<FileStart> read_beneath(const fs::path& folder, const fs::path& path, std::size_t limit) {
  // With these flags a symlink is opened as itself, and nothing can be opened below it.
  constexpr int k_flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
  Descriptor reached(open(folder.c_str(), k_flags));
  for (const fs::path& name : path.relative_path()) {
    reached = Descriptor(openat(reached.number(), name.c_str(), k_flags));
  }
  struct stat status{};
  if (fstat(reached.number(), &status) != 0 || !(S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))) {
    return std::nullopt;
  }
  FileStart file{.size = static_cast<std::uint64_t>(status.st_size), .is_link = S_ISLNK(status.st_mode)};
  if (file.is_link) {
    file.bytes.resize(file.size);
    file.bytes.resize(std::max<ssize_t>(readlinkat(reached.number(), "", file.bytes.data(), file.size), 0));
  } else {
    file.bytes = read_range("/proc/self/fd/" + std::to_string(reached.number()), 0, limit);
  }
  return file;
}

} // namespace agentd::platform
