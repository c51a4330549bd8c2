#pragma once

#include <functional>
#include <stop_token>
#include <string>

// A job has no caller to hand a failing store to, and its task would be left running. So it waits.
namespace agentd::engine {

/// Runs `step` again every few seconds while it throws `store_error`. Once stopped, it passes that error on.
void outlast_store_failure(const std::stop_token& stop, const std::function<void()>& step);

/// The failure that jobs are waiting out now, or "".
std::string store_outage();

} // namespace agentd::engine
