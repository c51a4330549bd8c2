#include "agentd/platform/removal_watch.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

namespace agentd::platform {
namespace {

ino_t inode_of(const fs::path& file) {
  struct stat status{};
  return stat(file.c_str(), &status) == 0 ? status.st_ino : 0;
}

} // namespace

RemovalWatch::RemovalWatch(const std::vector<fs::path>& paths, std::function<void()> on_removed)
    : m_events(inotify_init1(IN_CLOEXEC)) {
  std::vector<int> watches;
  std::map<fs::path, ino_t> inodes;
  for (const fs::path& path : paths) {
    // Removing a file that is open shows only as a change to its link count.
    const std::uint32_t events = fs::is_directory(path) ? IN_MOVE_SELF : IN_ATTRIB | IN_MOVE_SELF;
    inodes[path] = inode_of(path);
    if (const int watch = inotify_add_watch(m_events.number(), path.c_str(), events); watch >= 0) {
      watches.push_back(watch);
    }
  }
  if (watches.empty()) {
    return; // The user has no watches left, which is no reason not to serve.
  }
  m_thread = std::jthread([this, watches, inodes, on_removed = std::move(on_removed)](const std::stop_token& stop) {
    const std::stop_callback wake(stop, [&] {
      for (const int watch : watches) {
        inotify_rm_watch(m_events.number(), watch);
      }
    });
    std::array<char, 1024> events{};
    while (TEMP_FAILURE_RETRY(read(m_events.number(), events.data(), events.size())) > 0 && !stop.stop_requested()) {
      if (std::ranges::any_of(inodes, [](const auto& entry) { return inode_of(entry.first) != entry.second; })) {
        on_removed();
        return;
      }
    }
  });
}

} // namespace agentd::platform
