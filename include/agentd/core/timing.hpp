#pragma once

#include "agentd/core/schedule.hpp"
#include "agentd/util/duration.hpp"

#include <absl/time/time.h>

// When schedules fire. `zone` is always the one that the timing names.
namespace agentd::core {

std::string to_timestamp(absl::Time time);
absl::Time from_timestamp(const std::string& timestamp);

/// "Mon 2027-02-01 09:00 CET", with the seconds if there are any.
std::string local_time(absl::Time time, absl::TimeZone zone);

/// Such as "every 30m".
std::string describe(const Timing& timing, absl::TimeZone zone);

/// Reads "2027-01-31 09:00", RFC 3339, "tomorrow 9am", "17:30" or "in 2h".
std::optional<absl::Time> parse_moment(std::string_view text, absl::TimeZone zone, absl::Time now);

/// Reads a duration, weeks, or a word such as "hour" or "daily".
std::optional<Millis> parse_interval(std::string_view text);

/// As `format_duration`, but whole days as "30d".
std::string format_interval(Millis interval);

/// The first firing after `after`. A time of day that the clocks skip comes when they jump, and one that they repeat
/// comes the first time; but cron for every hour goes by the hours as they really pass.
std::optional<absl::Time> next_time(const Timing& timing, absl::TimeZone zone, absl::Time after);

/// Sets the next firing as if the schedule began at `now`.
void start_afresh(Schedule& schedule, absl::TimeZone zone, absl::Time now);

/// Moves a schedule that is due past `now`. Returns how many later times had passed too; for cron, at most 1,000.
std::int64_t move_past(Schedule& schedule, absl::TimeZone zone, absl::Time now);

/// Whether the clock has been set back so far that the next firing must be worked out again. After a small step it
/// stays, so that none is repeated.
bool clock_was_set_back(const Schedule& schedule, absl::Time now);

} // namespace agentd::core
