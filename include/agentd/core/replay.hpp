#pragma once

#include "agentd/util/names.hpp"

#include <array>

namespace agentd::core {

/// A replay is `live` once it has left its recording, as it was asked to.
enum class ReplayStatus { replaying, identical, diverged, live };
constexpr auto enum_names(ReplayStatus /*unused*/) {
  return std::array{"replaying", "identical", "diverged", "live"};
}

/// The first point at which a run differs from another.
struct Divergence {
  std::string task; ///< "" for the run as a whole.
  int attempt = 0;
  std::string subject; ///< A stable name for what differs: "request", "tree", "gate", ...
  std::string reason;  ///< One sentence for a person.
  std::string expected;
  std::string actual;
};

/// What makes a run the replay of another.
struct Replay {
  std::string of;   ///< The original's id, in the store that recorded it.
  std::string from; ///< The task at which it goes on live, or "".
  bool from_bundle = false;
  ReplayStatus status = ReplayStatus::replaying;
  std::optional<Divergence> divergence;
};

} // namespace agentd::core
