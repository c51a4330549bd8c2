#pragma once

#include <chrono>
#include <stop_token>
#include <string>

namespace agentd::platform {

/// The present time as "2026-01-31T09:05:00.123Z". Such texts sort by time.
std::string timestamp();

/// The same for a number of seconds ago.
std::string timestamp_before(long seconds);

/// Sleeps; false if it was stopped first.
bool pause_for(std::chrono::milliseconds duration, const std::stop_token& stop);

} // namespace agentd::platform
