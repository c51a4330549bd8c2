#include "agentd/platform/folder_lock.hpp"

#include <cerrno>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace agentd::platform {

FolderLock::FolderLock(const fs::path& folder) {
  fs::create_directories(folder);
  m_folder = Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!m_folder.is_open() || TEMP_FAILURE_RETRY(flock(m_folder.number(), LOCK_EX)) != 0) {
    throw system_failure("cannot lock " + folder.string());
  }
}

void FolderLock::sync() const {
  if (fsync(m_folder.number()) != 0) {
    throw system_failure("cannot write a folder to disk");
  }
}

} // namespace agentd::platform
