#include "agentd/attachments/cell_format.hpp"

#include "agentd/util/text.hpp"

#include <re2/re2.h>

#include <charconv>
#include <chrono>
#include <cmath>

namespace agentd::attachments {
namespace {

constexpr std::int64_t k_day_ms = 86'400'000;
constexpr double k_days_to_year_10000 = 2'958'466;
constexpr std::size_t k_exact_digits = 15;

std::string spell_time(std::int64_t ms) {
  const std::string whole = fmt::format("{:02}:{:02}:{:02}", ms / 3'600'000, ms / 60'000 % 60, ms / 1000 % 60);
  return ms % 1000 == 0 ? whole : fmt::format("{}.{:03}", whole, ms % 1000);
}

std::string spell_date(std::int64_t serial, Epoch epoch) {
  using namespace std::chrono;
  // Spreadsheets count a 29 February 1900, which never was.
  constexpr std::int64_t k_false_leap_day = 60;
  const sys_days start = epoch == Epoch::year_1904 ? 1904y / 1 / 1 : 1899y / 12 / (serial < k_false_leap_day ? 31 : 30);
  const year_month_day date(start + days(serial));
  return fmt::format("{}-{:02}-{:02}", int(date.year()), unsigned(date.month()), unsigned(date.day()));
}

} // namespace

NumberUse use_of_built_in_format(std::size_t id) {
  const auto is_within = [id](std::size_t first, std::size_t last) { return id >= first && id <= last; };
  if (id == 46) {
    return NumberUse::elapsed_time;
  }
  if (is_within(18, 21) || is_within(45, 47) || is_within(32, 33)) {
    return NumberUse::time_of_day;
  }
  // The later ranges are those of East Asian editions.
  return is_within(14, 22) || is_within(27, 36) || is_within(50, 58) ? NumberUse::date : NumberUse::plain;
}

NumberUse use_of_format(const std::string& code) {
  static const RE2 k_literal(R"("[^"]*"|[\\_*].)");
  static const RE2 k_elapsed(R"(\[(h+|m+|s+)\])");
  static const RE2 k_colour_or_locale(R"(\[[^\]]*\])");
  std::string letters = lower(code);
  RE2::GlobalReplace(&letters, k_literal, "");
  if (RE2::PartialMatch(letters, k_elapsed)) {
    return NumberUse::elapsed_time;
  }
  RE2::GlobalReplace(&letters, k_colour_or_locale, "");
  const auto has_any = [&](const char* wanted) { return letters.find_first_of(wanted) != std::string::npos; };
  if (has_any("#?")) {
    return NumberUse::plain; // Such as a price with its currency left unquoted.
  }
  if (has_any("hs") && !has_any("yd")) {
    return NumberUse::time_of_day;
  }
  return has_any("ymd") ? NumberUse::date : NumberUse::plain;
}

std::string spell_number(std::string_view stored, NumberUse use, Epoch epoch) {
  double value = 0;
  const auto parsed = std::from_chars(stored.data(), stored.data() + stored.size(), value);
  if (parsed.ec != std::errc() || parsed.ptr != stored.data() + stored.size()) {
    return std::string(stored);
  }
  const bool fits_calendar = std::abs(value) < k_days_to_year_10000 && (value >= 0 || use == NumberUse::elapsed_time);
  if (use == NumberUse::plain || !fits_calendar) {
    const bool is_whole = stored.find_first_not_of("-0123456789") == std::string_view::npos;
    return is_whole ? std::string(stored) : fmt::format("{:.{}g}", value, k_exact_digits);
  }
  const std::int64_t ms = std::llround(std::abs(value) * k_day_ms);
  if (use == NumberUse::elapsed_time || (use == NumberUse::time_of_day && ms < k_day_ms)) {
    return (value < 0 ? "-" : "") + spell_time(ms);
  }
  if (ms < k_day_ms && epoch == Epoch::year_1900) {
    return spell_time(ms); // Its day 0 is no date.
  }
  return spell_date(ms / k_day_ms, epoch) + (ms % k_day_ms == 0 ? "" : " " + spell_time(ms % k_day_ms));
}

} // namespace agentd::attachments
