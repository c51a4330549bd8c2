#include "agentd/core/cron.hpp"

#include "agentd/util/error.hpp"
#include "agentd/util/text.hpp"

#include <re2/re2.h>

#include <charconv>

namespace agentd::core {
namespace {

/// The longest wait for a date: 29 February falls on a given weekday at least once in 40 years.
constexpr int k_most_days_ahead = 41 * 366;
constexpr int k_last_sunday = 7;

struct Column {
  const char* what;
  int least;
  int most;
  const char* names = ""; ///< Of the values from `least` on.
};

constexpr Column k_minute{"minute", 0, 59};
constexpr Column k_hour{"hour", 0, 23};
constexpr Column k_day{"day of the month", 1, 31};
constexpr Column k_month{"month", 1, 12,
                         "january february march april may june july august september october november december"};
constexpr Column k_weekday{"weekday", 0, k_last_sunday, "sunday monday tuesday wednesday thursday friday saturday"};

int read_value(const Column& column, const std::string& word) {
  int value = column.least;
  for (const std::string& name : split(column.names, ' ')) {
    if (word.size() >= 3 && name.starts_with(word)) {
      return value;
    }
    ++value;
  }
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || *end != '\0' || value < column.least || value > column.most) {
    throw bad_input("invalid_value", fmt::format(R"(the {} must be from {} to {}, not "{}")", column.what, column.least,
                                                 column.most, head(word, 40)));
  }
  return value;
}

std::bitset<60> read_column(const Column& column, const std::string& text) {
  static const RE2 spelling(R"((?:[*?]|(\w+)(?:-(\w+))?)(?:/(\d{1,4}))?)");
  std::bitset<60> values;
  for (const std::string& item : split(text, ',')) {
    std::string from;
    std::string to;
    std::string by;
    if (!RE2::FullMatch(item, spelling, &from, &to, &by)) {
      throw bad_input("invalid_value", fmt::format(R"(the {} "{}" is not a value, a range such as 1-5, * or */2)",
                                                   column.what, head(item, 40)));
    }
    const int first = from.empty() ? column.least : read_value(column, from);
    int last = !to.empty() ? read_value(column, to) : from.empty() || !by.empty() ? column.most : first;
    last = &column == &k_weekday && first > 0 && last == 0 ? k_last_sunday : last;
    const int step = by.empty() ? 1 : std::stoi(by);
    if (first > last) {
      throw bad_input("invalid_value",
                      fmt::format(R"(the range "{}" runs backwards; write it as two, such as {}-{},{}-{})", item, first,
                                  column.most, column.least, last));
    }
    if (step < 1 || step > column.most + 1) {
      throw bad_input("invalid_value", fmt::format(R"(the {}'s step must be from 1 to {}; "every" takes any interval)",
                                                   column.what, column.most + 1));
    }
    for (int value = first; value <= last; value += step) {
      values.set(value);
    }
  }
  if (values.none()) {
    throw bad_input("invalid_value", fmt::format("the {} is missing", column.what));
  }
  return values;
}

Strings split_fields(std::string_view expression) {
  static const std::map<std::string, const char*> words = {
      {"hourly", "0 * * * *"},  {"daily", "0 0 * * *"},  {"midnight", "0 0 * * *"}, {"weekly", "0 0 * * 0"},
      {"monthly", "0 0 1 * *"}, {"yearly", "0 0 1 1 *"}, {"annually", "0 0 1 1 *"}};
  std::string text = lower(trim(expression));
  RE2::GlobalReplace(&text, R"([\s\p{Zs}]+)", " ");
  text = replace_all(text, ", ", ",");
  const auto word = words.find(text.substr(text.starts_with('@') ? 1 : 0));
  Strings fields = split(word == words.end() ? text : word->second, ' ');
  if (fields.size() != 5) {
    throw bad_input(
        "invalid_value",
        fmt::format(R"(it takes 5 fields (minute, hour, day, month, weekday) in quotes, such as "0 9 * * mon-fri", )"
                    R"(or a word such as @daily; "{}" has {})",
                    head(expression, 80), fields.size()));
  }
  return fields;
}

} // namespace

Cron::Cron(std::string_view expression) {
  const Strings fields = split_fields(expression);
  m_minutes = read_column(k_minute, fields[0]);
  m_hours = read_column(k_hour, fields[1]);
  m_days = read_column(k_day, fields[2]);
  m_months = read_column(k_month, fields[3]);
  m_weekdays = read_column(k_weekday, fields[4]);
  m_weekdays[0] = m_weekdays[0] || m_weekdays[k_last_sunday];
  m_either_day = fields[2].find_first_of("*?") != 0 && fields[4].find_first_of("*?") != 0;
  first_after({});
}

bool Cron::matches(absl::CivilDay day) const {
  const bool by_date = m_days[day.day()];
  const bool by_weekday = m_weekdays[(static_cast<int>(absl::GetWeekday(day)) + 1) % 7]; // Abseil starts at Monday.
  return m_months[day.month()] && (m_either_day ? by_date || by_weekday : by_date && by_weekday);
}

absl::CivilMinute Cron::first_after(absl::CivilMinute minute) const {
  const absl::CivilDay last = absl::CivilDay(minute) + k_most_days_ahead;
  for (++minute; minute < last;) {
    if (const absl::CivilDay day(minute); !matches(day)) {
      minute = day + 1;
    } else if (!m_hours[minute.hour()]) {
      minute = absl::CivilHour(minute) + 1;
    } else if (!m_minutes[minute.minute()]) {
      ++minute;
    } else {
      return minute;
    }
  }
  throw bad_input("invalid_value", "none of those months has that day, so it would never fire");
}

} // namespace agentd::core
