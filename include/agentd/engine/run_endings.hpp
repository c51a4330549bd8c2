#pragma once

#include "agentd/engine/run_edit.hpp"

namespace agentd::engine {

class Engine;

/// What follows from a run's end, in the transaction that ends it.
void on_run_ended(Engine& engine, RunEdit& edit);

/// The same when one that had ended is to go on.
void on_run_reopened(RunEdit& edit);

/// For a new daemon: lets go of runs that are queued behind one that has ended.
void resume_queues(Engine& engine);

} // namespace agentd::engine
