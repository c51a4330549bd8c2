#pragma once

#include "agentd/engine/jobs.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/duration.hpp"

#include <atomic>
#include <thread>

namespace agentd::engine {

/// A stop that comes with another, or when the time is up.
class Deadline {
public:
  Deadline(std::stop_token outer, std::optional<Millis> limit) {
    m_outer.emplace(std::move(outer), [this] { m_stop.request_stop(); });
    if (limit) {
      m_timer = std::jthread([this, limit = *limit](const std::stop_token& ended) {
        if (platform::pause_for(limit, ended) && !m_stop.stop_requested()) {
          m_has_passed = true;
          m_stop.request_stop();
        }
      });
    }
  }

  std::stop_token stop() const { return m_stop.get_token(); }
  bool has_passed() const { return m_has_passed; }

private:
  std::stop_source m_stop;
  std::atomic<bool> m_has_passed = false;
  std::optional<std::stop_callback<std::function<void()>>> m_outer;
  std::jthread m_timer;
};

} // namespace agentd::engine
