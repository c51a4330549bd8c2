#pragma once

#include "agentd/platform/files.hpp"
#include "agentd/util/text.hpp"

#include <set>

namespace agentd::platform {

/// Paths from the watched root.
struct Reads {
  std::set<std::string> files;   ///< Opened.
  std::set<std::string> folders; ///< Listed. Each has a closing slash, but for the root, which is "".
  bool complete = true;          ///< Not so if there was more than the kernel could follow.
};

/// Notes what any process reads in some folders.
class ReadWatch {
public:
  /// The folders are named as in `Reads`. Those below them are not watched.
  ReadWatch(const fs::path& root, const Strings& folders);

  /// What has been read since the watch began. It can be asked once.
  Reads collect() const;

private:
  Descriptor m_events;
  std::map<int, std::string> m_folders;
  bool m_complete = true;
};

} // namespace agentd::platform
