#pragma once

#include "agentd/engine/engine.hpp"

// Runs that share a concurrency key take turns. These do nothing for a run without one.
namespace agentd::engine {

/// Throws `run_skipped` if a new run's policy is to skip and its key is taken.
void refuse_overlap(store::Reader& reader, const core::Run& run);

/// Puts the run last, and sets its `queued_behind`. `base` is as in `store::Turn`.
void join_queue(store::Transaction& transaction, core::Run& run, const std::string& base);

/// Lets the run behind it move up.
void leave_queue(Engine& engine, store::Transaction& transaction, const core::Run& run);

/// Lets the first run of a key start, from its base as that is now.
void start_turn(Engine& engine, const std::string& key);

} // namespace agentd::engine
