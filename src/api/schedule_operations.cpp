#include "agentd/api/tool_support.hpp"
#include "agentd/config/schedule_entry.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/platform/time_zone.hpp"
#include "agentd/schedules/firing.hpp"
#include "agentd/store/schedules.hpp"

namespace agentd::api {
namespace {

constexpr std::int64_t k_usual_times = 5;
constexpr std::int64_t k_most_times = 100;
constexpr std::int64_t k_firings_for_tool = 10;
constexpr std::size_t k_tool_bytes = 6000;

/// A schedule whose zone the system has lost must still be shown, so that it can be mended.
absl::TimeZone zone_to_show(const core::Timing& timing) {
  try {
    return platform::find_time_zone(timing.timezone);
  } catch (const Error&) {
    return absl::UTCTimeZone();
  }
}

Json schedule_view(store::Reader& reader, const core::Schedule& schedule) {
  const core::Timing& timing = schedule.timing;
  const absl::TimeZone zone = zone_to_show(timing);
  const auto last = store::firings_of(reader, schedule.name, store::k_newest, 1);
  const bool is_coming = !schedule.next_at.empty();
  Json view = schedule;
  for (const char* internal : {"timing", "approves_plans", "checkout", "reckoned_at"}) {
    view.erase(internal);
  }
  view["at"] = timing.at;
  view["every"] = timing.every_ms > 0 ? core::format_interval(Millis(timing.every_ms)) : "";
  view["cron"] = timing.cron;
  view["timezone"] = timing.timezone;
  view["when"] = core::describe(timing, zone);
  view["yes"] = schedule.approves_plans;
  view["next_at"] = is_coming ? Json(schedule.next_at) : Json();
  view["next_local"] = is_coming ? Json(core::local_time(core::from_timestamp(schedule.next_at), zone)) : Json();
  view["last"] = last.empty() ? Json() : Json(last.front());
  return view;
}

bool is_main_agent(const Call& call) {
  return call.request.caller.principal == Principal::main_agent;
}

/// The owner's schedules may hold approvals and settings that an agent could not give.
void require_control(const Call& call, const core::Schedule& schedule) {
  if (is_main_agent(call) && !schedule.by_agent) {
    throw forbidden(fmt::format("the schedule {} is the owner's, so only they can change it; ask them", schedule.name));
  }
}

bool same_work(const core::Schedule& one, const core::Schedule& other) {
  const auto work = [](const core::Schedule& schedule) {
    return std::tie(schedule.request, schedule.run_file, schedule.agent, schedule.studio, schedule.workspace,
                    schedule.base);
  };
  return work(one) == work(other);
}

/// Stores the entry on top of what `find_earlier` gives. New work is planned first, so that a slip shows now and not
/// at night.
Json save_entry(Call& call, const config::Field& entry,
                const std::function<core::Schedule(store::Reader&)>& find_earlier) {
  entry.allow_only({"name", "at", "every", "cron", "timezone", "request", "run_file", "agent", "studio", "workspace",
                    "base", "yes", "overlap", "enabled"});
  const platform::Environment environment = call.environment();
  const auto changed = [&](const core::Schedule& earlier) {
    require_control(call, earlier);
    core::Schedule schedule = config::read_schedule(entry, earlier, platform::now());
    schedule.by_agent = is_main_agent(call);
    return schedule;
  };
  const core::Schedule earlier = call.read(find_earlier);
  if (const core::Schedule proposed = changed(earlier); !same_work(proposed, earlier)) {
    schedules::plan_firing(call.engine, proposed, environment);
  }
  Json reply;
  call.engine.store().write([&](store::Transaction& transaction) {
    const core::Schedule schedule = changed(find_earlier(transaction));
    store::save_schedule(transaction, schedule);
    if (!call.request.caller.environment.empty()) {
      transaction.save_setting(engine::k_search_path_setting, environment.search_path());
    }
    reply = schedule_view(transaction, schedule);
    call.remember(transaction, reply);
  });
  return reply;
}

core::Schedule blank_schedule(const Call& call, const config::Field& entry, const std::string& checkout) {
  return {.name = config::read_schedule_name(entry["name"]),
          .checkout = call.repository(checkout, call.environment()).checkout,
          .by_agent = is_main_agent(call)};
}

/// Without lines, a message names the key, which a form can then mark.
config::Document body_of(const Call& call) {
  return config::Document::of(config::Document::parse(call.request.body, "body").value());
}

Json create_schedule(Call& call) {
  const config::Document body = body_of(call);
  const config::Field entry(body);
  core::Schedule blank = blank_schedule(call, entry, call.text("checkout"));
  return save_entry(call, entry, [&](store::Reader& reader) {
    if (store::find_schedule(reader, blank.name)) {
      throw conflict("schedule_exists",
                     fmt::format("there is a schedule {} already; change it, or choose another name", blank.name));
    }
    return blank;
  });
}

Json change_schedule(Call& call) {
  const config::Document body = body_of(call);
  const config::Field entry(body);
  if (lower(entry["name"].text(call.text("name"))) != lower(call.text("name"))) {
    entry["name"].fail("invalid_value", "a schedule cannot be renamed; add another, and remove this one");
  }
  return save_entry(call, entry,
                    [&](store::Reader& reader) { return store::schedule_named(reader, call.text("name")); });
}

Json list_schedules(Call& /*call*/, store::Reader& reader) {
  Json items = Json::array();
  for (const core::Schedule& schedule : store::all_schedules(reader)) {
    items.push_back(schedule_view(reader, schedule));
  }
  return whole_list(items);
}

Json get_schedule(Call& call, store::Reader& reader) {
  return schedule_view(reader, store::schedule_named(reader, call.text("name")));
}

Json delete_schedule(Call& call, store::Transaction& transaction) {
  const core::Schedule schedule = store::schedule_named(transaction, call.text("name"));
  require_control(call, schedule);
  store::delete_schedule(transaction, schedule.name);
  return {{"deleted", schedule.name}};
}

Json fire_schedule(Call& call) {
  const auto schedule =
      call.read([&](store::Reader& reader) { return store::schedule_named(reader, call.text("name")); });
  const std::string now = platform::timestamp();
  Json reply;
  schedules::fire(call.engine, schedule, {.schedule = schedule.name, .due_at = now, .fired_at = now, .manual = true},
                  call.environment(), [&](store::Transaction& transaction, const core::Firing& firing) {
                    store::schedule_named(transaction, schedule.name); // It may have been removed meanwhile.
                    call.remember(transaction, reply = firing);
                  });
  return reply;
}

Json list_firings(Call& call, store::Reader& reader) {
  const Paging paging(call);
  const std::string name = store::schedule_named(reader, call.text("name")).name;
  return paging.page(
      store::firings_of(reader, name, paging.cursor.value_or(store::k_newest), paging.size + 1),
      [](const core::Firing& firing) { return Json(firing); }, [](const core::Firing& firing) { return firing.id; });
}

Json preview_times(Call& call, store::Reader& /*reader*/) {
  const auto arguments = config::Document::of(call.request.arguments);
  const absl::Time now = platform::now();
  const core::Timing timing = config::read_timing(config::Field(arguments), {}, now);
  const absl::TimeZone zone = platform::find_time_zone(timing.timezone);
  const std::size_t count = timing.is_set() ? std::min(call.integer("count", k_usual_times), k_most_times) : 0;
  Json times = Json::array();
  for (std::optional<absl::Time> time = now; times.size() < count && (time = core::next_time(timing, zone, *time));) {
    times.push_back({{"at", core::to_timestamp(*time)}, {"local", core::local_time(*time, zone)}});
  }
  return {
      {"when", timing.is_set() ? core::describe(timing, zone) : ""}, {"timezone", timing.timezone}, {"times", times}};
}

/// The tool's arguments as an entry. Its run file has only what start_run takes, and it has no `yes`.
Json entry_of_tool(const Call& call) {
  Json entry = call.request.arguments;
  for (const char* key : {"run_id", "workspace", "remove", "tasks"}) {
    entry.erase(key);
  }
  for (const Json& card : call.argument("tasks")) {
    if (!card.is_object()) {
      throw bad_input("invalid_argument", R"(each of "tasks" must be a card, as for create_task)");
    }
  }
  if (!call.argument("tasks").empty()) {
    entry["run_file"] = {{"task", call.text(call.has("request") ? "request" : "name")},
                         {"agent", call.text("agent")},
                         {"tasks", call.argument("tasks")}};
    entry.erase("request");
    entry.erase("agent");
  }
  return entry;
}

Json manage_schedules(Call& call) {
  const Json given = entry_of_tool(call);
  Json reply = {{"ok", true}};
  if (call.flag("remove")) {
    call.engine.store().write(
        [&](store::Transaction& transaction) { reply.update(delete_schedule(call, transaction)); });
    return reply;
  }
  if (given.size() > (call.has("name") ? 1U : 0U)) {
    const auto document = config::Document::of(given);
    const core::Schedule blank = blank_schedule(call, config::Field(document), checkout_of(call));
    save_entry(call, config::Field(document),
               [&](store::Reader& reader) { return store::find_schedule(reader, blank.name).value_or(blank); });
  }
  call.read([&](store::Reader& reader) {
    Json items = call.has("name") ? Json::array({get_schedule(call, reader)}) : list_schedules(call, reader)["items"];
    for (Json& item : items) {
      item.erase("run_file");
      item["request"] = head(text_member(item, "request"), k_tool_bytes / 10);
    }
    reply.update({{"total", items.size()}, {"schedules", fit(items, k_tool_bytes)}});
    if (call.has("name")) {
      reply["firings"] =
          fit(store::firings_of(reader, items[0]["name"], store::k_newest, k_firings_for_tool), k_tool_bytes);
    }
  });
  return reply;
}

} // namespace

std::vector<Operation> schedule_operations() {
  const Parameter name = {"name", Type::text, "The schedule's name.", true};
  std::vector<Operation> all = as_tools({
      {.name = "schedule",
       .summary = "Add or change a timed request (the user approves its plans) or tasks. With only name, show it; with "
                  "nothing, list.",
       .callers = main_agents(),
       .parameters = {{"name"},
                      {"at"},
                      {"every"},
                      {"cron"},
                      {"timezone"},
                      {"request"},
                      {"tasks", Type::objects},
                      {"agent"},
                      {.name = "overlap", .choices = names_of<core::Overlap>()},
                      {"enabled", Type::boolean},
                      {"remove", Type::boolean}},
       .handler = manage_schedules},
  });
  all.insert(
      all.end(),
      {
          {.name = "list_schedules",
           .summary = "The schedules, by name.",
           .route = "GET /schedules",
           .reply = "Schedule[]",
           .handler = list_schedules},
          {.name = "create_schedule",
           .summary = "Have a request or a run file started at set times.",
           .route = "POST /schedules",
           .parameters = {{"checkout", Type::text, "The linked worktree to start from, if not the main checkout."}},
           .body = "ScheduleEntry",
           .reply = "Schedule",
           .status = 201,
           .handler = create_schedule},
          {.name = "get_schedule",
           .summary = "One schedule, with its next and last firings.",
           .route = "GET /schedules/{name}",
           .parameters = {name},
           .reply = "Schedule",
           .handler = get_schedule},
          {.name = "change_schedule",
           .summary = "Change the keys that are given, or pause it with enabled: false.",
           .route = "PATCH /schedules/{name}",
           .parameters = {name},
           .body = "ScheduleEntry",
           .reply = "Schedule",
           .handler = change_schedule},
          {.name = "delete_schedule",
           .summary = "Remove a schedule and its history. Its runs stay.",
           .route = "DELETE /schedules/{name}",
           .parameters = {name},
           .handler = delete_schedule},
          {.name = "fire_schedule",
           .summary = "Fire it now, also while it is paused. Its times stay as they are.",
           .route = "POST /schedules/{name}/run",
           .parameters = {name},
           .reply = "Firing",
           .status = 201,
           .handler = fire_schedule},
          {.name = "list_firings",
           .summary = "Its last 200 firings, newest first.",
           .route = "GET /schedules/{name}/firings",
           .parameters = with_paging({name}),
           .reply = "Firing[]",
           .handler = list_firings},
          {.name = "preview_schedule_times",
           .summary = "When a schedule with this timing would fire.",
           .route = "GET /schedule-times",
           .parameters = {{"at"},
                          {"every"},
                          {"cron"},
                          {"timezone", Type::text, "By default the machine's."},
                          {"count", Type::integer, "Up to 100; the default is 5."}},
           .reply = "ScheduleTimes",
           .handler = preview_times},
      });
  return all;
}

} // namespace agentd::api
