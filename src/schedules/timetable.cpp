#include "agentd/schedules/timetable.hpp"

#include "agentd/core/timing.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/platform/time_zone.hpp"
#include "agentd/schedules/firing.hpp"
#include "agentd/store/schedules.hpp"
#include "agentd/util/log.hpp"

#include <algorithm>

namespace agentd::schedules {
namespace {

/// Sleep is measured on a clock that ignores a suspend and a change of the time, so the time is read this often.
constexpr Millis k_longest_sleep{5000};

/// Any commit may have changed a schedule, and a busy run makes thousands a second.
constexpr Millis k_shortest_sleep{200};
constexpr Millis k_sleep_without_schedules = std::chrono::hours(24);

/// Refuses if the schedule was edited, paused or removed since it was read. The next look then decides again.
void replace_schedule(store::Transaction& transaction, const core::Schedule& read, const core::Schedule& moved) {
  if (store::find_schedule(transaction, read.name) != read) {
    throw conflict("schedule_changed", "it was changed just as it came due");
  }
  store::save_schedule(transaction, moved);
}

void attend_to(engine::Engine& engine, const core::Schedule& schedule) {
  const absl::Time now = platform::now();
  const bool is_due = core::from_timestamp(schedule.next_at) <= now;
  if (!is_due && !core::clock_was_set_back(schedule, now)) {
    return;
  }
  core::Schedule moved = schedule;
  const auto move_on = [&](store::Transaction& transaction, const auto&... /*firing*/) {
    replace_schedule(transaction, schedule, moved);
  };
  core::Firing firing{.schedule = schedule.name, .due_at = schedule.next_at, .fired_at = core::to_timestamp(now)};
  absl::TimeZone zone;
  try {
    zone = platform::find_time_zone(schedule.timing.timezone);
  } catch (const Error& error) {
    moved.enabled = false;
    moved.next_at.clear();
    firing.reason = fmt::format("it has been paused: {}", error.what());
    engine.store().write([&](store::Transaction& transaction) {
      move_on(transaction);
      store::add_firing(transaction, firing);
    });
    return;
  }
  if (!is_due) {
    core::start_afresh(moved, zone, now);
    engine.store().write(move_on);
    return;
  }
  firing.missed = core::move_past(moved, zone, now);
  const std::string path =
      engine.store().read([](store::Reader& reader) { return reader.setting(engine::k_search_path_setting); });
  fire(engine, schedule, firing, engine.environments().for_caller(std::nullopt, path), move_on);
}

} // namespace

Timetable::Timetable(engine::Engine& engine)
    : m_engine(engine), m_thread([this](const std::stop_token& stop) { watch(stop); }) {}

Millis Timetable::fire_those_due(const std::stop_token& stop) {
  auto coming = m_engine.store().read(store::all_schedules);
  std::erase_if(coming, [](const core::Schedule& schedule) { return schedule.next_at.empty(); });
  std::ranges::sort(coming, {}, &core::Schedule::next_at);
  m_has_enabled = !coming.empty();
  Millis sleep = coming.empty() ? k_sleep_without_schedules : k_longest_sleep;
  for (const core::Schedule& schedule : coming) {
    try {
      if (!stop.stop_requested()) {
        attend_to(m_engine, schedule);
      }
      sleep = std::min(sleep, absl::ToChronoMilliseconds(core::from_timestamp(schedule.next_at) - platform::now()));
    } catch (const std::exception& error) {
      log::error(fmt::format("the schedule {}: {}", schedule.name, error.what()));
    }
  }
  return sleep;
}

void Timetable::watch(const std::stop_token& stop) {
  do {
    const std::int64_t seen = m_engine.store().last_seq();
    Millis sleep = k_longest_sleep;
    try {
      sleep = fire_those_due(stop);
    } catch (const std::exception& error) {
      log::error(fmt::format("schedules: {}", error.what()));
    }
    m_engine.store().wait_past(seen, std::chrono::steady_clock::now() + sleep - k_shortest_sleep, stop);
  } while (platform::pause_for(k_shortest_sleep, stop));
}

} // namespace agentd::schedules
