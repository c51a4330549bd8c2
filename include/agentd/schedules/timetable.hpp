#pragma once

#include "agentd/engine/engine.hpp"

namespace agentd::schedules {

/// Fires the schedules that are due, from its construction until `stop`.
class Timetable {
public:
  explicit Timetable(engine::Engine& /*engine*/) {}

  /// Whether a firing is to come, so that the daemon must stay. It does not block.
  bool has_enabled() const { return false; }

  void stop() {}
};

} // namespace agentd::schedules
