#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/engine/run_plan.hpp"
#include "agentd/platform/time_zone.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

constexpr std::size_t k_title_columns = 60;
constexpr std::size_t k_firings_shown = 10;

/// Those that are named like the keys of an entry.
const Strings& entry_options() {
  static const Strings names = {"at", "every", "cron", "timezone", "agent", "studio", "workspace", "base", "overlap"};
  return names;
}

std::string schedule_path(const Strings& words) {
  return "/schedules/" + http::escape(words.front());
}

std::string next_firing(const Json& schedule) {
  return schedule["enabled"] == false    ? "paused"
         : schedule["next_at"].is_null() ? "done"
                                         : text_member(schedule, "next_local");
}

std::string history_table(const Json& firings) {
  std::vector<Strings> rows = {{"FIRED (UTC)", "RUN", "STATUS", ""}};
  for (const Json& firing : firings) {
    Strings notes = split(first_line(text_member(firing, "reason")), '\n');
    if (firing["manual"] == true) {
      notes.emplace_back("fired by hand");
    }
    if (firing["missed"] > 0) {
      notes.push_back(fmt::format("once for {} missed times since {}", firing["missed"].get<std::int64_t>() + 1,
                                  to_the_minute(firing["due_at"])));
    }
    rows.push_back({to_the_minute(firing["fired_at"]), firing["run"], firing["status"], head(join(notes, "; "), 300)});
  }
  return firings.empty() ? "It has not fired yet." : table(rows);
}

std::string describe_schedule(const Json& schedule) {
  std::vector<Strings> rows = {
      {"schedule", schedule["name"]}, {"when", schedule["when"]}, {"next", next_firing(schedule)}};
  if (schedule["request"] == "") {
    rows.push_back({"run file", schedule["title"]});
  } else {
    rows.push_back({"request", schedule["request"]});
    rows.push_back({"plans", schedule["yes"] == true ? "approved in advance" : "each waits for your review"});
  }
  for (const char* key : {"agent", "studio", "workspace", "base", "overlap"}) {
    if (schedule[key] != "") {
      rows.push_back({key, schedule[key]});
    }
  }
  if (schedule["by_agent"] == true) {
    rows.push_back({"made by", "a main agent"});
  }
  return table(rows);
}

/// Checked here too, so that an error names the user's file and starts no daemon.
Json run_file_of(Invocation& invocation) {
  const std::string name = invocation.value("file");
  const std::string text = invocation.read_file(name);
  const auto document = config::Document::parse(text, name);
  engine::plan_run(invocation.repository(), document, invocation.value("base"), platform::Environment::current());
  const bool is_wide = text.find('\0') != std::string::npos; // UTF-16, which JSON cannot carry.
  return is_wide ? document.value() : Json(text);
}

Json entry_of(Invocation& invocation, const Strings& words) {
  if (invocation.has("yes") && invocation.has("review")) {
    throw bad_input("usage", "give either --yes or --review");
  }
  Json entry = {{"name", words.front()}};
  for (const std::string& key : entry_options()) {
    if (invocation.has(key)) {
      entry[key] = invocation.value(key);
    }
  }
  if (invocation.has("yes") || invocation.has("review")) {
    entry["yes"] = invocation.has("yes");
  }
  if (words.size() == 2 && words[1].find(' ') == std::string::npos &&
      (words[1].ends_with(".yaml") || words[1].ends_with(".yml") || words[1].ends_with(".json"))) {
    throw bad_input("usage", fmt::format("for a run file, write --file {}", shell_quote(words[1])));
  }
  if (words.size() > 1) {
    entry["request"] = words[1];
  }
  if (invocation.has("file")) {
    entry["run_file"] = run_file_of(invocation);
  }
  return entry;
}

/// The daemon may have been started without the user's TZ.
std::string zone_of(const Invocation& invocation) {
  if (invocation.has("timezone")) {
    return invocation.value("timezone");
  }
  std::string zone = platform::local_time_zone();
  const std::string given = platform::Environment::current().get("TZ");
  if (!invocation.has("every") && !given.empty() && !given.ends_with("localtime") &&
      !lower(given).ends_with(lower(zone))) {
    throw bad_input("unknown_timezone",
                    fmt::format(R"(TZ is "{}", which names no zone; give --tz, such as Europe/Berlin)", given));
  }
  return zone;
}

ExitCode save_schedule(Invocation& invocation, const std::string& method, const std::string& path, const Json& entry) {
  const Json schedule = invocation.link().call(method, path, dump_json(entry), daemon::WithEnvironment::yes);
  invocation.print(schedule, describe_schedule(schedule));
  return ExitCode::success;
}

ExitCode add_schedule(Invocation& invocation, const Strings& words) {
  Json entry = entry_of(invocation, words);
  entry["timezone"] = zone_of(invocation);
  save_schedule(invocation, "POST", "/schedules?checkout=" + http::escape(invocation.repository().checkout.string()),
                entry);
  tell("note: the daemon stays up for it. After a reboot or `agentd stop`, any command that starts the daemon catches "
       "up");
  return ExitCode::success;
}

ExitCode change(Invocation& invocation, const Strings& words) {
  return save_schedule(invocation, "PATCH", schedule_path(words), entry_of(invocation, words));
}

ExitCode pause(Invocation& invocation, const Strings& words) {
  return save_schedule(invocation, "PATCH", schedule_path(words), {{"enabled", false}});
}

ExitCode resume(Invocation& invocation, const Strings& words) {
  return save_schedule(invocation, "PATCH", schedule_path(words), {{"enabled", true}});
}

ExitCode list_schedules(Invocation& invocation, const Strings& /*words*/) {
  const Json page = invocation.link().get("/schedules");
  std::vector<Strings> rows = {{"NAME", "WHEN", "NEXT", "LAST", "WHAT"}};
  for (const Json& schedule : page["items"]) {
    const Json& last = schedule["last"];
    rows.push_back({schedule["name"], schedule["when"], next_firing(schedule),
                    std::string(trim(text_member(last, "run") + " " + text_member(last, "status"))),
                    fit_width(text_member(schedule, "title"), k_title_columns)});
  }
  invocation.print(page,
                   page["items"].empty()
                       ? R"(There is no schedule yet; add one with `agentd schedules add NAME "REQUEST" --every 1d`.)"
                       : table(rows));
  return ExitCode::success;
}

ExitCode show_schedule(Invocation& invocation, const Strings& words) {
  const Json schedule = invocation.link().get(schedule_path(words));
  const Json firings = invocation.link().get(fmt::format("{}/firings?limit={}", schedule_path(words), k_firings_shown));
  const std::string file = replace_all(trim(text_member(schedule, "run_file")), "\r\n", "\n");
  invocation.print(schedule, describe_schedule(schedule) + (file.empty() ? "\n" : "\n" + file + "\n\n") +
                                 history_table(firings["items"]));
  return ExitCode::success;
}

ExitCode history(Invocation& invocation, const Strings& words) {
  const Json firings = invocation.link().get_all(schedule_path(words) + "/firings");
  invocation.print(whole_list(firings), history_table(firings));
  return ExitCode::success;
}

ExitCode run_now(Invocation& invocation, const Strings& words) {
  const Json firing = invocation.link().call("POST", schedule_path(words) + "/run", "", daemon::WithEnvironment::yes);
  const std::string id = firing["run"];
  invocation.print(firing, id.empty() ? "No run was started: " + text_member(firing, "reason")
                                      : fmt::format("{} is {}. Follow it with: {}", id, text_member(firing, "status"),
                                                    command_hint(invocation.folder, "wait " + id)));
  return id.empty() ? ExitCode::failed : ExitCode::success;
}

ExitCode remove_schedule(Invocation& invocation, const Strings& words) {
  const Json reply = invocation.link().call("DELETE", schedule_path(words));
  invocation.print(reply, fmt::format("Removed {}. Its runs stay.", text_member(reply, "deleted")));
  return ExitCode::success;
}

ExitCode preview_firings(Invocation& invocation, const Strings& /*words*/) {
  std::string path = "/schedule-times?timezone=" + http::escape(zone_of(invocation));
  for (const char* key : {"at", "every", "cron"}) {
    path += fmt::format("&{}={}", key, http::escape(invocation.value(key)));
  }
  const Json reply = invocation.link().get(path);
  if (reply["when"] == "") {
    throw bad_input("usage", "give --at, --every or --cron");
  }
  std::string text = text_member(reply, "when") + (reply["times"].empty() ? " has passed\n" : "\n");
  for (const Json& time : reply["times"]) {
    text += "  " + text_member(time, "local") + "\n";
  }
  invocation.print(reply, text);
  return ExitCode::success;
}

struct ScheduleAction {
  std::string name;
  ExitCode (*run)(Invocation&, const Strings& words);
  bool takes_name = true;
  bool takes_entry = false;
};

ExitCode manage_schedules(Invocation& invocation) {
  const std::vector<ScheduleAction> actions = {{"list", list_schedules, false},
                                               {"show", show_schedule},
                                               {"add", add_schedule, true, true},
                                               {"set", change, true, true},
                                               {"pause", pause},
                                               {"resume", resume},
                                               {"run", run_now},
                                               {"history", history},
                                               {"remove", remove_schedule},
                                               {"preview", preview_firings, false, true}};
  const std::string name = invocation.has("ACTION") ? lower(invocation.value("ACTION")) : "list";
  const Strings words = invocation.values("WORDS");
  Strings names;
  for (const ScheduleAction& action : actions) {
    if (names.emplace_back(action.name) != name) {
      continue;
    }
    const bool takes_request = action.takes_name && action.takes_entry;
    if (words.empty() == action.takes_name || words.size() > (takes_request ? 2U : 1U) ||
        (action.takes_name && trim(words.front()).empty())) {
      throw bad_input("usage",
                      fmt::format("write it as `agentd schedules {}{}{}`", name, action.takes_name ? " NAME" : "",
                                  takes_request ? R"( "REQUEST" --at "TIME")" : ""));
    }
    for (const auto& [option, values] : invocation.options) {
      if (!action.takes_entry && (contains(entry_options(), option) || contains({"file", "yes", "review"}, option))) {
        throw bad_input("usage", fmt::format("--{} goes with add or set", option));
      }
    }
    return action.run(invocation, words);
  }
  throw bad_input("usage", fmt::format("{} It is one of: {}", unknown_name("action", name, names), join(names)));
}

} // namespace

std::vector<Verb> schedule_verbs() {
  return {
      {"schedules",
       "Have a request or a run file started at set times",
       {{"ACTION", "list (the default), add NAME [REQUEST], set NAME [REQUEST], show NAME, history NAME, run NAME, "
                   "pause NAME, resume NAME, remove NAME or preview"},
        {"WORDS", "The schedule's name, and what to ask each time", Takes::values},
        {"--file", "Start this run file in place of a request. A copy is stored"},
        {"--at", R"(Fire once, such as "2027-01-31 09:00", "tomorrow 9:00" or "in 2h")"},
        {"--every", "Fire at this interval, such as 30m or 1d"},
        {"--cron", R"(Fire by a cron expression, such as "0 9 * * mon-fri")"},
        {"--tz,--timezone", "The zone of --cron or --at, such as Europe/Berlin; by default yours"},
        {"-y,--yes", "Approve each plan in advance", Takes::nothing},
        {"--review", "Have each plan wait for review, which is the default", Takes::nothing},
        {"--overlap", "While its last run has not ended: skip (the default) or queue"},
        {"--agent", "The agent that plans and works on the request"},
        {"--studio", "The studio that takes the request"},
        {"--workspace", "Where the request is worked on: branch or folder"},
        {"--base", "Start from this ref, or from working-tree"}},
       manage_schedules,
       Outside::creates},
  };
}

} // namespace agentd::cli
