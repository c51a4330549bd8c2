#pragma once

#include "agentd/platform/files.hpp"

namespace agentd::platform {

/// Has a folder's files to itself, among the threads and processes that take this lock. It waits for its turn, so
/// hold it briefly. The folder is made if need be.
class FolderLock {
public:
  explicit FolderLock(const fs::path& folder);

  /// Makes the names of files that were added or replaced survive a power cut.
  void sync() const;

private:
  Descriptor m_folder;
};

} // namespace agentd::platform
