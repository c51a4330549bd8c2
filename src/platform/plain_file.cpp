#include "agentd/platform/plain_file.hpp"

#include <fmt/core.h>

#include <fcntl.h>

namespace agentd::platform {

std::optional<std::string> read_plain_file(const fs::path& real, std::size_t limit) {
  const Descriptor found(open(real.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  const fs::path handle = fmt::format("/proc/self/fd/{}", found.number());
  if (!found.is_open() || fs::read_symlink(handle) != real || !fs::is_regular_file(handle)) {
    return std::nullopt;
  }
  if (fs::file_size(handle) > limit) {
    throw Error(ErrorKind::too_large, "file_too_large",
                fmt::format("{} is larger than {} bytes", real.string(), limit));
  }
  return read_file(handle, limit);
}

} // namespace agentd::platform
