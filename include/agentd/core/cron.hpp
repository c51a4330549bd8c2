#pragma once

#include <bitset>
#include <string_view>

#include <absl/time/civil_time.h>

namespace agentd::core {

/// The minutes of a calendar that a cron expression names. It knows of no time zone.
class Cron {
public:
  /// Five fields, or a word such as @daily. Throws `invalid_value`, also for a date that never comes.
  explicit Cron(std::string_view expression);

  absl::CivilMinute first_after(absl::CivilMinute minute) const;
  bool names_every_hour() const { return m_hours.count() == 24; }

private:
  bool matches(absl::CivilDay day) const;

  std::bitset<60> m_minutes;
  std::bitset<60> m_hours;
  std::bitset<60> m_days;
  std::bitset<60> m_months;
  std::bitset<60> m_weekdays; ///< From Sunday.
  bool m_either_day = false;  ///< Both kinds of day are restricted, so one that matches is enough.
};

} // namespace agentd::core
