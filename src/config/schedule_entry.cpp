#include "agentd/config/schedule_entry.hpp"

#include "agentd/core/cron.hpp"
#include "agentd/platform/time_zone.hpp"
#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

#include <re2/re2.h>

namespace agentd::config {
namespace {

constexpr Millis k_shortest_interval{1000};
constexpr std::size_t k_longest_work = 256U << 10U;
constexpr std::size_t k_longest_cron = 1000;
constexpr std::size_t k_longest_title = 200;

/// Forms and models send "" for what they do not use.
bool is_given(const Field& field) {
  return field.is_map() || !field.text().empty();
}

/// The one of the keys that is given, or "".
std::string given_key(const Field& entry, Strings keys) {
  std::erase_if(keys, [&](const std::string& key) { return !is_given(entry[key]); });
  if (keys.size() > 1) {
    entry[keys[1]].fail("invalid_value", fmt::format(R"(give either "{}" or "{}")", keys[0], keys[1]));
  }
  return join(keys);
}

template <typename Read>
auto naming(const Field& field, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    field.fail(error.code(), error.what());
  }
}

std::string read_at(const Field& field, absl::TimeZone zone, absl::Time now) {
  const auto moment = core::parse_moment(field.text(), zone, now);
  if (!moment) {
    field.fail("invalid_value",
               fmt::format(R"("{}" is not a time of day; write it, in quotes, as "2027-01-31 09:00", "17:30", )"
                           R"("tomorrow 9:00" or "in 2h")",
                           head(field.text(), 80)));
  }
  return core::to_timestamp(*moment);
}

void read_work(const Field& entry, core::Schedule& schedule) {
  const std::string key = given_key(entry, {"request", "run_file"});
  const Field work = entry[key];
  if (key == "request") {
    schedule.request = work.text();
    schedule.run_file.clear();
  } else if (key == "run_file") {
    schedule.run_file = work.json().is_string() ? work.json().get<std::string>() : dump_json(work.json(), 2);
    schedule.request = schedule.agent = schedule.studio = schedule.workspace = "";
  }
  if (schedule.request.size() + schedule.run_file.size() > k_longest_work) {
    work.fail("too_large", fmt::format("it may have at most {} KiB", k_longest_work >> 10U));
  }
  if (schedule.request.empty() && schedule.run_file.empty()) {
    entry.fail("invalid_value", R"(say what to do, with "request" or "run_file")");
  }
  for (const auto& [name, value] :
       {std::pair("agent", &schedule.agent), {"studio", &schedule.studio}, {"workspace", &schedule.workspace}}) {
    *value = entry[name].exists() ? lower(entry[name].text()) : *value;
    if (!value->empty() && schedule.request.empty()) {
      entry[name].fail("invalid_value", fmt::format(R"("{}" is for a request; a run file has its own settings)", name));
    }
  }
  if (!contains({"", "branch", "folder"}, schedule.workspace)) {
    entry["workspace"].fail_choice("workspace", {"branch", "folder"});
  }
  schedule.base = entry["base"].exists() ? entry["base"].text() : schedule.base;
  if (key == "request") {
    schedule.title = head(first_line(schedule.request), k_longest_title);
  } else if (key == "run_file") {
    const auto document = Document::parse(schedule.run_file, "run_file");
    schedule.title = head(first_line(Field(document)["task"].text()), k_longest_title);
    schedule.overlap = Field(document)["overlap"].choice("overlap", schedule.overlap);
  }
}

} // namespace

std::string read_schedule_name(const Field& field) {
  static const RE2 spelling(R"([\pL\pN][\pL\pM\pN._-]{0,63})");
  std::string name = lower(field.text());
  if (!RE2::FullMatch(name, spelling)) {
    field.fail("invalid_value",
               R"(a schedule needs a "name" of up to 64 letters, digits, ".", "_" or "-", such as nightly-tests)");
  }
  return name;
}

core::Timing read_timing(const Field& entry, core::Timing earlier, absl::Time now) {
  const Field named = entry["timezone"];
  const absl::TimeZone zone = naming(named, [&] {
    return platform::find_time_zone(
        named.text(earlier.timezone.empty() ? platform::local_time_zone() : earlier.timezone));
  });
  const std::string key = given_key(entry, {"at", "every", "cron"});
  const Field field = entry[key];
  core::Timing timing = key.empty() ? std::move(earlier) : core::Timing();
  timing.timezone = zone.name();
  if (key == "at") {
    timing.at = read_at(field, zone, now);
  } else if (key == "every") {
    timing.every_ms = core::parse_interval(field.text()).value_or(Millis(0)).count();
    if (timing.every_ms < k_shortest_interval.count()) {
      field.fail("invalid_value",
                 R"("every" must be an interval with its unit, from 1s to 365d, such as 30m, 1h30m or 1w)");
    }
  } else if (key == "cron") {
    timing.cron = field.text();
    if (timing.cron.size() > k_longest_cron) {
      field.fail("too_large", fmt::format("it may have at most {} bytes", k_longest_cron));
    }
    naming(field, [&] { return core::Cron(timing.cron); });
  }
  return timing;
}

core::Schedule read_schedule(const Field& entry, const core::Schedule& earlier, absl::Time now) {
  core::Schedule schedule = earlier;
  schedule.timing = read_timing(entry, earlier.timing, now);
  if (!schedule.timing.is_set()) {
    entry.fail("invalid_value", R"(say when it fires, with "at", "every" or "cron")");
  }
  read_work(entry, schedule);
  schedule.approves_plans = entry["yes"].flag(schedule.approves_plans);
  schedule.overlap = entry["overlap"].choice("overlap", schedule.overlap);
  schedule.enabled = entry["enabled"].flag(schedule.enabled);
  schedule.created_at = schedule.created_at.empty() ? core::to_timestamp(now) : schedule.created_at;
  // An interval is the same in every zone.
  const bool keeps_interval = schedule.timing.every_ms > 0 && schedule.timing.every_ms == earlier.timing.every_ms;
  if ((schedule.timing != earlier.timing && !keeps_interval) || schedule.enabled != earlier.enabled) {
    const absl::TimeZone zone = platform::find_time_zone(schedule.timing.timezone);
    core::start_afresh(schedule, zone, now);
    if (schedule.enabled && schedule.next_at.empty()) {
      entry["at"].fail("invalid_value", fmt::format("{} has passed; it is now {}",
                                                    core::local_time(core::from_timestamp(schedule.timing.at), zone),
                                                    core::local_time(now, zone)));
    }
  }
  return schedule;
}

} // namespace agentd::config
