#include "agentd/engine/schedule_changes.hpp"

#include "agentd/config/run_file.hpp"
#include "agentd/config/schedule_entry.hpp"
#include "agentd/config/user_config.hpp"
#include "agentd/engine/studios.hpp"
#include "agentd/platform/time_zone.hpp"
#include "agentd/store/schedules.hpp"
#include "agentd/util/embedded.hpp"

namespace agentd::engine {
namespace {

bool removes(const config::Field& entry) {
  return entry["remove"].flag(false);
}

/// The schedule as the entry leaves it, or the one that it removes.
core::Schedule schedule_after(store::Reader& reader, const config::Field& entry, const core::Run& proposer) {
  // Otherwise "each morning, do X" could make another schedule each morning.
  if (!proposer.schedule.empty()) {
    entry.fail("invalid_value",
               fmt::format("the schedule {} started this run, so it cannot change schedules; plan the work itself",
                           proposer.schedule));
  }
  entry.allow_only({"name", "at", "every", "cron", "timezone", "request", "studio", "agent", "workspace", "yes",
                    "overlap", "enabled", "remove"});
  const std::string name = config::read_schedule_name(entry["name"]);
  if (removes(entry)) {
    return store::schedule_named(reader, name);
  }
  store::require_room_for(reader, name);
  const core::Schedule blank{.name = name, .agent = proposer.settings.agent, .checkout = proposer.place.checkout};
  core::Schedule schedule =
      config::read_schedule(entry, store::find_schedule(reader, name).value_or(blank), platform::now());
  if (schedule.by_agent && schedule.approves_plans && entry["request"].text().empty()) {
    entry["yes"].fail("invalid_value",
                      R"(a main agent can still rewrite this schedule, so give its "request" with "yes")");
  }
  schedule.by_agent = false; // The owner approves the plan.
  config::check_agent_name(entry["agent"], config::load_user_config(proposer.place.user_config).agent_names());
  if (!entry["studio"].text().empty()) {
    schedule.studio = find_studio(reader, schedule.studio).name;
  }
  return schedule;
}

/// All that the owner agrees to, with the request cut to `room` bytes.
std::string describe(const core::Schedule& schedule, std::size_t room) {
  const absl::TimeZone zone = platform::find_time_zone(schedule.timing.timezone);
  Strings parts = {core::describe(schedule.timing, zone),
                   !schedule.enabled ? "paused"
                   : schedule.next_at.empty()
                       ? "done"
                       : "next " + core::local_time(core::from_timestamp(schedule.next_at), zone),
                   "overlap " + name_of(schedule.overlap)};
  for (const auto& [key, value] :
       {std::pair("studio ", schedule.studio), {"agent ", schedule.agent}, {"workspace ", schedule.workspace}}) {
    if (!value.empty()) {
      parts.push_back(key + value);
    }
  }
  if (schedule.request.empty()) {
    parts.push_back(fmt::format(R"(runs its run file "{}")", printable_line(schedule.title)));
  } else {
    parts.emplace_back(schedule.approves_plans ? "its plans run without review" : "each plan waits for review");
    parts.push_back(fmt::format(R"(asks "{}")", printable_line(head(schedule.request, room))));
  }
  return schedule.name + ": " + join(parts, "; ");
}

} // namespace

std::string check_schedule_change(store::Reader& reader, const config::Field& entry, const core::Run& proposer) {
  if (proposer.is_replaying()) { // The schedules and the time have moved on since.
    return fmt::format("Leave the schedule {} as it is, since this is a replay",
                       config::read_schedule_name(entry["name"]));
  }
  const core::Schedule schedule = schedule_after(reader, entry, proposer);
  const char* verb = removes(entry) ? "Remove" : store::find_schedule(reader, schedule.name) ? "Change" : "Add";
  return fmt::format("{} the schedule {}", verb, describe(schedule, schedule.request.size()));
}

void apply_schedule_change(store::Transaction& transaction, const config::Field& entry, const core::Run& proposer) {
  const core::Schedule schedule = schedule_after(transaction, entry, proposer);
  removes(entry) ? store::delete_schedule(transaction, schedule.name) : store::save_schedule(transaction, schedule);
}

std::string describe_schedules(store::Reader& reader) {
  constexpr std::size_t k_request_bytes = 200;
  std::string lines;
  for (const core::Schedule& schedule : store::all_schedules(reader)) {
    lines += "\n- " + describe(schedule, k_request_bytes);
  }
  const std::string zone = platform::local_time_zone();
  return fill_template(trim(find_embedded("templates/prompts/schedules.md").value_or("")),
                       {{"now", core::local_time(platform::now(), platform::find_time_zone(zone))},
                        {"zone", zone},
                        {"schedules", lines.empty() ? " none." : lines}});
}

} // namespace agentd::engine
