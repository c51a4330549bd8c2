#include "agentd/store/schedules.hpp"

#include "agentd/core/json.hpp"
#include "agentd/store/records.hpp"
#include "agentd/util/json.hpp"

namespace agentd::store {
namespace {

constexpr std::int64_t k_most_schedules = 100;
constexpr std::int64_t k_firings_kept = 200;
constexpr std::int64_t k_events_kept = 1000;

} // namespace

std::vector<core::Schedule> all_schedules(Reader& reader) {
  return records_in<core::Schedule>(reader.database().query("SELECT record FROM schedules ORDER BY name"));
}

std::optional<core::Schedule> find_schedule(Reader& reader, const std::string& name) {
  const std::string key = lower(trim(name));
  auto found =
      records_in<core::Schedule>(reader.database().query("SELECT record FROM schedules WHERE name = ?", {key}));
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

core::Schedule schedule_named(Reader& reader, const std::string& name) {
  if (auto schedule = find_schedule(reader, name)) {
    return std::move(*schedule);
  }
  Strings names;
  for (const core::Schedule& schedule : all_schedules(reader)) {
    names.push_back(schedule.name);
  }
  throw not_found("unknown_schedule", unknown_name("schedule", name, names));
}

void require_room_for(Reader& reader, const std::string& name) {
  if (reader.database().integer("SELECT count(*) FROM schedules WHERE name != ?", {name}) >= k_most_schedules) {
    throw conflict("too_many_schedules", fmt::format("there are {} schedules already; remove one", k_most_schedules));
  }
}

void save_schedule(Transaction& transaction, const core::Schedule& schedule) {
  require_room_for(transaction, schedule.name);
  transaction.database().execute("INSERT OR REPLACE INTO schedules VALUES (?, ?)",
                                 {schedule.name, dump_json(schedule)});
  transaction.emit("schedule.saved", "", "", {{"name", schedule.name}});
}

void delete_schedule(Transaction& transaction, const std::string& name) {
  transaction.database().execute("DELETE FROM schedules WHERE name = ?", {name});
  transaction.database().execute("DELETE FROM firings WHERE schedule = ?", {name});
  transaction.emit("schedule.deleted", "", "", {{"name", name}});
}

std::vector<core::Firing> firings_of(Reader& reader, const std::string& schedule, std::int64_t before,
                                     std::int64_t limit) {
  auto firings = records_in<core::Firing>(reader.database().query(
      "SELECT record FROM firings WHERE schedule = ? AND id < ? ORDER BY id DESC LIMIT ?", {schedule, before, limit}));
  for (core::Firing& firing : firings) {
    if (const auto run = reader.find_run(firing.run)) {
      firing.follow(*run);
    } else if (firing.status < core::FiringStatus::completed) {
      firing.status = core::FiringStatus::deleted;
      firing.reason = "its run was deleted before it ended";
    }
  }
  return firings;
}

void add_firing(Transaction& transaction, core::Firing& firing) {
  Database& database = transaction.database();
  firing.id = database.integer("SELECT max(id) FROM firings") + 1;
  database.execute("INSERT INTO firings VALUES (?, ?, ?, ?)",
                   {firing.id, firing.schedule, run_number(firing.run), dump_json(firing)});
  transaction.emit("schedule.fired", "", "", firing);
  database.execute("DELETE FROM firings WHERE schedule = ?1 AND id <= "
                   "(SELECT id FROM firings WHERE schedule = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
                   {firing.schedule, k_firings_kept});
  // These belong to no run, so nothing else would remove them.
  database.execute("DELETE FROM events WHERE run = 0 AND type LIKE 'schedule.%' AND seq <= "
                   "(SELECT seq FROM events WHERE run = 0 ORDER BY seq DESC LIMIT 1 OFFSET ?)",
                   {k_events_kept});
}

void settle_firing(Transaction& transaction, const core::Run& run) {
  Database& database = transaction.database();
  for (core::Firing& firing : records_in<core::Firing>(database.query(
           "SELECT record FROM firings WHERE schedule = ? AND run = ?", {run.schedule, run_number(run.id)}))) {
    firing.follow(run);
    database.execute("UPDATE firings SET record = ? WHERE id = ?", {dump_json(firing), firing.id});
  }
}

} // namespace agentd::store
