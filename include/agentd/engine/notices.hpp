#pragma once

#include "agentd/engine/engine.hpp"

// The user's `notify` command. A notice is stored with the change that causes it, so it is sent at least once.
namespace agentd::engine {

/// Queues a notice if the change made the run wait for its owner, fail or complete.
void queue_notice(Engine& engine, RunEdit& edit, const core::Run& before,
                  const std::vector<core::Approval>& approvals_before);

/// Starts a job that sends the queued notices, in order.
void start_sending_notices(Engine& engine);

} // namespace agentd::engine
