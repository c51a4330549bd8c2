#include "agentd/platform/read_watch.hpp"

#include <array>
#include <cstring>

#include <sys/inotify.h>
#include <unistd.h>

namespace agentd::platform {

ReadWatch::ReadWatch(const fs::path& root, const Strings& folders) : m_events(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  for (const std::string& folder : folders) {
    const int watch = inotify_add_watch(m_events.number(), (root / folder).c_str(), IN_OPEN | IN_ACCESS);
    if (watch < 0) {
      m_complete = false;
      m_events.close(); // Gives the user's other programs their share of watches back.
      return;
    }
    m_folders[watch] = folder;
  }
}

Reads ReadWatch::collect() const {
  Reads reads{.complete = m_complete};
  std::array<char, 16384> buffer{};
  for (ssize_t size = 0; (size = read(m_events.number(), buffer.data(), buffer.size())) > 0;) {
    inotify_event event{};
    for (const char* at = buffer.data(); at < buffer.data() + size; at += sizeof event + event.len) {
      std::memcpy(&event, at, sizeof event);
      if ((event.mask & IN_Q_OVERFLOW) != 0) {
        return {.complete = false};
      }
      if ((event.mask & IN_ISDIR) == 0 && event.len > 0) {
        reads.files.insert(m_folders.at(event.wd) + (at + sizeof event));
      } else if ((event.mask & IN_ACCESS) != 0 && event.len == 0) {
        reads.folders.insert(m_folders.at(event.wd));
      }
    }
  }
  return reads;
}

} // namespace agentd::platform
