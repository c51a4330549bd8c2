#pragma once

#include "agentd/runtimes/agent_process.hpp"

#include <ctime>

namespace agentd::runtimes {

struct Diagnosis {
  std::string code; ///< "" if the cause is not a known one.
  Remedy remedy = Remedy::retry;
  std::optional<Millis> resets_in;
};

/// Reads the error message of a CLI or its provider. A time of day in it is local time.
Diagnosis diagnose(std::string_view message, std::time_t now = std::time(nullptr));

/// The wait until a moment in seconds since 1970; nothing if it has passed or is too far off to be believed.
std::optional<Millis> wait_until(std::int64_t moment, std::time_t now = std::time(nullptr));

/// What the user can do about a failure whose remedy is `stop`. `environment` is the one that the agent had.
std::string advice_on(const Diagnosis& diagnosis, const config::AgentProfile& profile,
                      const platform::Environment& environment);

} // namespace agentd::runtimes
