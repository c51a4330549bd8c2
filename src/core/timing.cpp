#include "agentd/core/timing.hpp"

#include "agentd/core/cron.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::core {
namespace {

/// More than daylight saving moves a clock anywhere.
constexpr int k_longest_shift_minutes = 180;
constexpr std::int64_t k_most_counted = 1000;
constexpr const char* k_timestamp_format = "%E4Y-%m-%dT%H:%M:%E3SZ";

using Lookup = absl::TimeZone::TimeInfo;

absl::Time next_in_every_hour(const Cron& cron, absl::TimeZone zone, absl::Time after) {
  // An earlier time of day comes again if the clocks are about to go back.
  absl::Time repeated = absl::InfiniteFuture();
  for (absl::CivilMinute minute = absl::ToCivilMinute(after, zone) - k_longest_shift_minutes;;) {
    minute = cron.first_after(minute);
    const Lookup found = zone.At(minute);
    if (found.kind != Lookup::SKIPPED && found.pre > after) {
      return std::min(found.pre, repeated);
    }
    if (found.kind == Lookup::REPEATED && found.post > after) {
      repeated = std::min(found.post, repeated);
    }
  }
}

absl::Time next_of_cron(const Cron& cron, absl::TimeZone zone, absl::Time after) {
  if (cron.names_every_hour()) {
    return next_in_every_hour(cron, zone, after);
  }
  for (absl::CivilMinute minute = absl::ToCivilMinute(after, zone);;) {
    minute = cron.first_after(minute);
    if (const absl::Time time = absl::FromCivil(minute, zone); time > after) {
      return time;
    }
  }
}

int number(const std::string& digits) {
  return digits.empty() ? 0 : std::stoi(digits);
}

/// "9:30", "9am", "09:30:00.000z" or "9:30 +02:00" as seconds after midnight. An offset replaces the zone.
std::optional<int> read_time_of_day(const std::string& text, absl::TimeZone& zone) {
  static const RE2 spelling(
      R"((\d\d?)(?:[:.](\d\d)(?::(\d\d)(?:[.,]\d+)?)?)? ?([ap]m)? ?(z|utc|gmt)?(?:([+-])(\d\d?):?(\d\d)?)?)");
  int hour = 0;
  std::string minute;
  std::string second;
  std::string half;
  std::string utc;
  std::string sign;
  std::string offset_hours;
  std::string offset_minutes;
  if (!RE2::FullMatch(text, spelling, &hour, &minute, &second, &half, &utc, &sign, &offset_hours, &offset_minutes) ||
      (minute + half).empty() || hour > (half.empty() ? 23 : 12) || number(minute) > 59 || number(second) > 59 ||
      number(offset_hours) > 14 || number(offset_minutes) > 59) {
    return std::nullopt;
  }
  if (!(utc + sign).empty()) {
    zone = absl::FixedTimeZone((sign == "-" ? -60 : 60) * (number(offset_hours) * 60 + number(offset_minutes)));
  }
  hour = half.empty() ? hour : hour % 12 + (half == "pm" ? 12 : 0);
  return (hour * 60 + number(minute)) * 60 + number(second);
}

void set_next(Schedule& schedule, std::optional<absl::Time> next, absl::Time now) {
  schedule.next_at = next ? to_timestamp(*next) : "";
  schedule.reckoned_at = to_timestamp(now);
}

} // namespace

std::string to_timestamp(absl::Time time) {
  return absl::FormatTime(k_timestamp_format, time, absl::UTCTimeZone());
}

absl::Time from_timestamp(const std::string& timestamp) {
  absl::Time time;
  return absl::ParseTime(absl::RFC3339_full, timestamp, &time, nullptr) ? time : absl::InfiniteFuture();
}

std::string local_time(absl::Time time, absl::TimeZone zone) {
  return absl::FormatTime(zone.At(time).cs.second() == 0 ? "%a %Y-%m-%d %H:%M %Z" : "%a %Y-%m-%d %H:%M:%S %Z", time,
                          zone);
}

std::string describe(const Timing& timing, absl::TimeZone zone) {
  if (timing.every_ms > 0) {
    return "every " + format_interval(Millis(timing.every_ms));
  }
  return timing.cron.empty() ? "at " + local_time(from_timestamp(timing.at), zone)
                             : fmt::format("cron {} in {}", timing.cron, timing.timezone);
}

std::optional<Millis> parse_interval(std::string_view text) {
  static const RE2 weeks(R"((\d{1,2}) ?w(?:eeks?)?)");
  // A bare number may have lost its unit to the shell, and "1M" may mean a month.
  static const RE2 unclear(R"([\d.]+|\d+ ?M)");
  if (RE2::FullMatch(std::string(trim(text)), unclear)) {
    return std::nullopt;
  }
  std::string spelled = replace_all(lower(trim(text)), "daily", "day");
  RE2::Replace(&spelled, "^(second|minute|hour|day|week)(?:ly)?$", R"(1\1)");
  int count = 0;
  return parse_duration(RE2::FullMatch(spelled, weeks, &count) ? fmt::format("{}d", 7 * count) : spelled);
}

std::string format_interval(Millis interval) {
  constexpr std::chrono::days k_day{1};
  return interval % k_day == Millis(0) ? fmt::format("{}d", interval / k_day) : format_duration(interval);
}

std::optional<absl::Time> parse_moment(std::string_view text, absl::TimeZone zone, absl::Time now) {
  static const RE2 relative(R"((?:in |\+)(.+))");
  static const RE2 absolute(R"((?:(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(today|tomorrow))?(?:,? at |,? |t|_)?(.*))");
  std::string spelled = lower(trim(text));
  RE2::GlobalReplace(&spelled, R"([\s\p{Zs}]+)", " ");
  std::string rest;
  if (RE2::FullMatch(spelled, relative, &rest)) {
    const auto delay = parse_interval(rest);
    return delay ? std::optional(now + absl::FromChrono(*delay)) : std::nullopt;
  }
  std::string year;
  std::string month;
  std::string date;
  std::string word;
  if (!RE2::FullMatch(spelled, absolute, &year, &month, &date, &word, &rest) || rest.empty()) {
    return std::nullopt;
  }
  const auto seconds = read_time_of_day(rest, zone);
  const absl::CivilDay day = year.empty() ? absl::ToCivilDay(now, zone) + (word == "tomorrow" ? 1 : 0)
                                          : absl::CivilDay(number(year), number(month), number(date));
  if (!seconds || (!year.empty() && (day.month() != number(month) || day.day() != number(date)))) {
    return std::nullopt;
  }
  const auto on = [&](absl::CivilSecond midnight) { return absl::FromCivil(midnight + *seconds, zone); };
  return (year + word).empty() && on(day) <= now ? on(day + 1) : on(day);
}

std::optional<absl::Time> next_time(const Timing& timing, absl::TimeZone zone, absl::Time after) {
  if (timing.every_ms > 0) {
    return after + absl::Milliseconds(timing.every_ms);
  }
  if (!timing.cron.empty()) {
    return next_of_cron(Cron(timing.cron), zone, after);
  }
  const absl::Time time = from_timestamp(timing.at);
  return time > after ? std::optional(time) : std::nullopt;
}

void start_afresh(Schedule& schedule, absl::TimeZone zone, absl::Time now) {
  set_next(schedule, schedule.enabled ? next_time(schedule.timing, zone, now) : std::nullopt, now);
}

std::int64_t move_past(Schedule& schedule, absl::TimeZone zone, absl::Time now) {
  const Timing& timing = schedule.timing;
  absl::Time due = from_timestamp(schedule.next_at);
  std::int64_t missed = 0;
  if (timing.every_ms > 0) {
    missed = (now - due) / absl::Milliseconds(timing.every_ms);
    set_next(schedule, due + absl::Milliseconds((missed + 1) * timing.every_ms), now);
    return missed;
  }
  if (!timing.cron.empty()) {
    for (const Cron cron(timing.cron); missed < k_most_counted && (due = next_of_cron(cron, zone, due)) <= now;) {
      ++missed;
    }
  }
  start_afresh(schedule, zone, now);
  return missed;
}

bool clock_was_set_back(const Schedule& schedule, absl::Time now) {
  const absl::Duration step = from_timestamp(schedule.reckoned_at) - now;
  const Timing& timing = schedule.timing;
  return step > absl::Minutes(k_longest_shift_minutes) ||
         (timing.every_ms > 0 && step > absl::Milliseconds(timing.every_ms));
}

} // namespace agentd::core
