#pragma once

#include "agentd/engine/engine.hpp"

#include <atomic>
#include <thread>

namespace agentd::schedules {

/// Fires the schedules that are due, from its construction until `stop`.
class Timetable {
public:
  explicit Timetable(engine::Engine& engine);

  /// Whether a firing is to come, so that the daemon must stay. It does not block.
  bool has_enabled() const { return m_has_enabled; }

  /// Waits for a firing that is under way.
  void stop() { m_thread = {}; }

private:
  /// Returns how long nothing more is to be done.
  Millis fire_those_due(const std::stop_token& stop);
  void watch(const std::stop_token& stop);

  engine::Engine& m_engine;
  std::atomic<bool> m_has_enabled = true;
  std::jthread m_thread;
};

} // namespace agentd::schedules
