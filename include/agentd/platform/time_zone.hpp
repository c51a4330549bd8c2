#pragma once

#include <string>

#include <absl/time/time.h>

namespace agentd::platform {

/// The zone of the system's database that has this name in any letter case. Throws `unknown_timezone`.
absl::TimeZone find_time_zone(const std::string& name);

/// The name of the zone that TZ or the system sets; "UTC" if that is none of the database's.
std::string local_time_zone();

/// The wall clock, to the millisecond.
absl::Time now();

} // namespace agentd::platform
