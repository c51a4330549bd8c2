#include "agentd/platform/sync.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace agentd::platform {

void sync_file_system(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open() || syncfs(file.number()) != 0) {
    throw system_failure("cannot write " + path.string());
  }
}

} // namespace agentd::platform
