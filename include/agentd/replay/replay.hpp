#pragma once

#include "agentd/engine/engine.hpp"

namespace agentd::replay {

/// What is to be replayed: a run of this store, or else a bundle.
struct Order {
  std::string run_id;
  fs::path bundle;
  std::string from; ///< The task at which to go on live, or "".
};

/// Joins the transaction that stores the new run.
using Also = std::function<void(store::Transaction&, const core::Run&)>;

/// Opens the replay and sets it going. A recording that was altered gives one that has already diverged.
/// Throws `not_replayable`, `not_a_bundle` or `bundle_unusable`.
core::Run start_replay(engine::Engine& engine, const Order& order, const platform::Environment& environment,
                       const Also& also);

/// Starts afresh, under the same ids, the replays that the last daemon left unfinished. Nothing is lost by that, and
/// their attempts keep the numbers of the recording.
void restart_replays(engine::Engine& engine);

} // namespace agentd::replay
