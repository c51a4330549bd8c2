#pragma once

#include "agentd/platform/files.hpp"

#include <functional>
#include <thread>
#include <vector>

namespace agentd::platform {

/// Tells, once and on a thread of its own, when one of these files or folders is no longer at its path. It uses no CPU
/// meanwhile.
class RemovalWatch {
public:
  RemovalWatch(const std::vector<fs::path>& paths, std::function<void()> on_removed);

private:
  Descriptor m_events;
  std::jthread m_thread;
};

} // namespace agentd::platform
