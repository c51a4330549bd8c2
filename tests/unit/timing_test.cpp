#include "agentd/core/cron.hpp"
#include "agentd/core/timing.hpp"
#include "agentd/platform/time_zone.hpp"
#include "catch.hpp"

using namespace agentd;
using namespace agentd::core;

namespace {

absl::Time utc(const std::string& minute) {
  return from_timestamp(replace_all(minute, " ", "T") + ":00Z");
}

/// The next firings after a time in UTC, as the zone's clocks show them.
Strings firings(const std::string& cron, const std::string& zone_name, const std::string& after, int count) {
  const absl::TimeZone zone = platform::find_time_zone(zone_name);
  Strings times;
  for (absl::Time time = utc(after); count > 0; --count) {
    time = next_time({.cron = cron}, zone, time).value();
    times.push_back(absl::FormatTime("%m-%d %H:%M %z", time, zone));
  }
  return times;
}

Strings days(const std::string& cron, int count) {
  Strings found = firings(cron, "UTC", "2027-01-01 00:00", count);
  for (std::string& time : found) {
    time.resize(5);
  }
  return found;
}

Schedule due_at(const Timing& timing, const std::string& minute) {
  return {.timing = timing, .next_at = to_timestamp(utc(minute)), .reckoned_at = to_timestamp(utc(minute))};
}

} // namespace

TEST_CASE("cron reads lists, ranges, steps, names and words", "[timing]") {
  CHECK(firings("5,20-50/15 9 * * *", "UTC", "2027-01-01 09:05", 4) ==
        Strings{"01-01 09:20 +0000", "01-01 09:35 +0000", "01-01 09:50 +0000", "01-02 09:05 +0000"});
  // 1 January 2027 is a Friday.
  for (const char* weekend : {"0 9 * * 6,0", "0 9 * * 6-7", "0 9 ? * SAT-Sun", " 00\t09  * * saturday, sun\r\n"}) {
    INFO(weekend);
    CHECK(days(weekend, 3) == Strings{"01-02", "01-03", "01-09"});
  }
  CHECK(days("@Monthly", 2) == Strings{"02-01", "03-01"});
  CHECK(days("0 0 31 * *", 3) == Strings{"01-31", "03-31", "05-31"});
  CHECK(next_time({.cron = "0 0 29 feb *"}, {}, utc("2096-03-01 00:00")) == utc("2104-02-29 00:00"));
}

TEST_CASE("cron fires on either day when both the date and the weekday are restricted", "[timing]") {
  CHECK(days("0 9 13 * fri", 4) == Strings{"01-01", "01-08", "01-13", "01-15"});
  CHECK(days("0 9 13 * *", 2) == Strings{"01-13", "02-13"});
  CHECK(days("0 9 */2 * fri", 3) == Strings{"01-01", "01-15", "01-29"});
}

TEST_CASE("what is no cron expression, or never fires, is refused", "[timing]") {
  for (const char* text : {"", "* * * *", "0 0 9 * * *", "60 * * * *", "* 24 * * *", "* * 0 * *", "* * * 13 *",
                           "* * * * 8", "*/0 * * * *", "*/90 * * * *", "5-1 * * * *", "-1 * * * *", ", * * * *",
                           "0 0 L * *", "0 0 * * mon#2", "0 0 30 feb *", "@reboot", "99999999999 * * * *"}) {
    INFO(text);
    CHECK(error_code_of([&] { return Cron(text); }) == "invalid_value");
  }
}

TEST_CASE("a time of day keeps its place across a change of the clocks", "[timing]") {
  CHECK(firings("0 9 * * *", "Europe/Berlin", "2027-03-27 00:00", 2) ==
        Strings{"03-27 09:00 +0100", "03-28 09:00 +0200"});
  CHECK(firings("0 9 1 jul *", "America/New_York", "2060-01-01 00:00", 1) == Strings{"07-01 09:00 -0400"});
}

TEST_CASE("a time that the clocks skip fires once, when they jump", "[timing]") {
  CHECK(firings("15,30 2 * * *", "Europe/Berlin", "2027-03-27 12:00", 2) ==
        Strings{"03-28 03:00 +0200", "03-29 02:15 +0200"});
  CHECK(firings("0 2,3 * * *", "America/New_York", "2027-03-14 00:00", 2) ==
        Strings{"03-14 03:00 -0400", "03-15 02:00 -0400"});
  CHECK(firings("0 0 * * *", "America/Sao_Paulo", "2018-11-03 12:00", 1) == Strings{"11-04 01:00 -0200"});
  CHECK(firings("15 2 * * *", "Australia/Lord_Howe", "2027-10-02 00:00", 1) == Strings{"10-03 02:30 +1100"});
}

TEST_CASE("a time that the clocks repeat fires once", "[timing]") {
  CHECK(firings("30 2 * * *", "Europe/Berlin", "2027-10-30 12:00", 2) ==
        Strings{"10-31 02:30 +0200", "11-01 02:30 +0100"});
  CHECK(firings("30 2 * * *", "Europe/Berlin", "2027-10-31 01:10", 1) == Strings{"11-01 02:30 +0100"});
}

TEST_CASE("cron for every hour goes by the hours that pass", "[timing]") {
  CHECK(firings("30 * * * *", "Europe/Berlin", "2027-03-28 00:00", 2) ==
        Strings{"03-28 01:30 +0100", "03-28 03:30 +0200"});
  CHECK(
      firings("*/30 * * * *", "Europe/Berlin", "2027-10-30 23:45", 5) ==
      Strings{"10-31 02:00 +0200", "10-31 02:30 +0200", "10-31 02:00 +0100", "10-31 02:30 +0100", "10-31 03:00 +0100"});
}

TEST_CASE("missed times collapse, and the later ones keep their places", "[timing]") {
  Schedule hourly = due_at({.every_ms = 3'600'000}, "2027-01-01 09:10");
  CHECK(move_past(hourly, {}, utc("2027-01-01 09:10")) == 0);
  CHECK(move_past(hourly, {}, utc("2027-01-01 15:30")) == 5);
  CHECK(hourly.next_at == "2027-01-01T16:10:00.000Z");

  Schedule daily = due_at({.cron = "0 9 * * *"}, "2027-01-01 09:00");
  CHECK(move_past(daily, {}, utc("2027-01-04 09:00")) == 3);
  CHECK(daily.next_at == "2027-01-05T09:00:00.000Z");
  CHECK(move_past(daily, {}, utc("2047-01-01 12:00")) == 1000);
  CHECK(daily.next_at == "2047-01-02T09:00:00.000Z");

  Schedule once = due_at({.at = "2027-01-01T09:00:00.000Z"}, "2027-01-01 09:00");
  CHECK(move_past(once, {}, utc("2027-01-01 09:00")) == 0);
  CHECK(once.next_at.empty());
}

TEST_CASE("only a long step back of the clock moves the next firing", "[timing]") {
  const Schedule daily = due_at({.cron = "0 9 * * *"}, "2027-01-01 09:00");
  CHECK_FALSE(clock_was_set_back(daily, utc("2027-01-01 08:00")));
  CHECK(clock_was_set_back(daily, utc("2027-01-01 05:00")));
  const Schedule often = due_at({.every_ms = 300'000}, "2027-01-01 09:00");
  CHECK_FALSE(clock_was_set_back(often, utc("2027-01-01 08:59")));
  CHECK(clock_was_set_back(often, utc("2027-01-01 08:00")));
}

TEST_CASE("a moment is read as people write it", "[timing]") {
  const absl::TimeZone berlin = platform::find_time_zone(" europe/BERLIN ");
  const absl::Time now = utc("2027-01-30 12:00");
  for (const char* text :
       {"2027-01-31 09:00", "2027-1-31T9:00", "2027/01/31  9 AM", "2027-01-31T08:00:00.000Z", "2027-01-31 03:00-05:00",
        "2027-01-31 08:00 UTC", "Tomorrow at 9am", "tomorrow 09:00", "9:00", "in 20h", "+20 hours"}) {
    INFO(text);
    CHECK(parse_moment(text, berlin, now) == utc("2027-01-31 08:00"));
  }
  CHECK(parse_moment("5:30pm", berlin, now) == utc("2027-01-30 16:30"));
  CHECK(parse_moment("12am", berlin, now) == parse_moment("2027-01-31 0:00", berlin, now));
  CHECK(parse_moment("2027-03-28 02:30", berlin, now) == utc("2027-03-28 01:00"));
  CHECK(parse_moment("2027-10-31 02:30", berlin, now) == utc("2027-10-31 00:30"));
  for (const char* text : {"", "9", "soon", "01/02/2027", "2027-02-30 09:00", "2027-13-01", "24:00", "9:60", "13pm",
                           "9:00 EST", "in", "in 2", "tomorrow", "2027-01-31"}) {
    INFO(text);
    CHECK_FALSE(parse_moment(text, berlin, now).has_value());
  }
}

TEST_CASE("an interval is read as people write it, and shown in days if it is whole ones", "[timing]") {
  for (const auto& [text, shown] :
       {std::pair("Hourly", "1h"), {"daily", "1d"}, {"24h", "1d"}, {"2 weeks", "14d"}, {"1d 12h", "36h"}}) {
    CHECK(format_interval(parse_interval(text).value()) == shown);
  }
  for (const char* unclear : {"1 month", "1M", "30"}) {
    CHECK_FALSE(parse_interval(unclear).has_value());
  }
}

TEST_CASE("only a zone's name opens a zone", "[timing]") {
  for (const char* name : {"Berlin", "Europe", "/usr/share/zoneinfo/UTC", "../zoneinfo/UTC", "right/UTC", ""}) {
    INFO(name);
    CHECK(error_code_of([&] { return platform::find_time_zone(name); }) == "unknown_timezone");
  }
}
