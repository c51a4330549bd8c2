#include "agentd/api/call.hpp"
#include "agentd/config/builtin_settings.hpp"
#include "agentd/config/field.hpp"
#include "agentd/engine/agent_home.hpp"
#include "agentd/memory/screening.hpp"
#include "agentd/setup/config_edit.hpp"

namespace agentd::api {
namespace {

using memory::k_hidden;

Json hidden_values(const std::map<std::string, std::string>& values) {
  Json hidden = Json::object();
  for (const auto& [name, value] : values) {
    hidden[name] = k_hidden;
  }
  return hidden;
}

Json server_view(const config::McpServer& server, const Secrets& secrets) {
  Strings args;
  for (const std::string& argument : server.args) {
    // The flag before it may be all that tells a key from another word.
    const std::string flag = !args.empty() && args.back().starts_with('-') ? args.back() + " " : "";
    const std::string masked = memory::without_secrets(flag + argument, secrets);
    args.emplace_back(masked.starts_with(flag) ? masked.substr(flag.size()) : k_hidden);
  }
  return {{"command", server.command},
          {"args", args},
          {"url", memory::without_secrets(server.url, secrets)},
          {"env", hidden_values(server.env)},
          {"headers", hidden_values(server.headers)}};
}

Json settings_view(const config::AgentProfile& profile, const Secrets& secrets) {
  const config::BuiltinSettings& settings = *profile.builtin;
  const config::Sampling& sampling = settings.sampling;
  const std::int64_t megabytes = settings.exec.memory_bytes >> 20U;
  Json view = {{"description", secrets.mask(settings.description)},
               {"instructions", secrets.mask(settings.instructions)},
               {"model", profile.model},
               {"fallback_model", settings.fallback_model},
               {"temperature", sampling.temperature},
               {"top_p", sampling.top_p},
               {"max_output_tokens", sampling.max_output_tokens > 0 ? Json(sampling.max_output_tokens) : Json()},
               {"reasoning", sampling.reasoning},
               {"max_steps", settings.max_steps},
               {"remember_every", settings.remember_every},
               {"disabled_skills", settings.disabled_skills},
               {"mcp_servers", Json::object()}};
  view["exec"] = {
      {"memory", megabytes % 1024 == 0 ? fmt::format("{}G", megabytes / 1024) : fmt::format("{}M", megabytes)},
      {"timeout", format_duration(settings.exec.timeout)},
      {"network", settings.exec.network}};
  for (const auto& [name, usual] : config::builtin_tools()) {
    view["tools"][name] = settings.has_tool(name);
  }
  for (const config::McpServer& server : settings.mcp_servers) {
    view["mcp_servers"][server.name] = server_view(server, secrets);
  }
  return view;
}

bool is_blank(const Json& value) {
  return value.empty() || value == "";
}

/// Changes one key of a map in the file, however it is spelled there.
Json& written_at(Json& map, const std::string& key) {
  return map[setup::key_as_written(map, key)];
}

/// `given`, with what the file has in place of each value that was shown masked and came back so.
Json unmasked(Json given, const Json& shown, const Json& written) {
  if (given == shown) {
    return written;
  }
  if (given.is_object()) {
    for (const auto& [key, value] : given.items()) {
      value = unmasked(value, member(shown, key), member(written, key));
    }
  } else if (given.is_array() && shown.is_array() && written.is_array() && shown.size() == written.size()) {
    auto next = shown.begin();
    for (Json& item : given) {
      if (const auto same = std::find(next, shown.end(), item);
          same != shown.end() && dump_json(item).find(k_hidden) != std::string::npos) {
        item = written[same - shown.begin()];
        next = same + 1;
      }
    }
  }
  return given;
}

/// The given keys replace those in the file. One that comes back as it was shown is left alone.
Json merged(Json written, const Json& given, const Json& shown) {
  if (!written.is_object()) {
    written = Json::object();
  }
  for (const auto& [spelling, value] : given.items()) {
    const std::string key = replace_all(lower(spelling), "-", "_");
    Json& present = written_at(written, key);
    const bool resets = value.is_null() || (is_blank(value) && value != member(shown, key));
    present = resets ? Json() : unmasked(value, member(shown, key), present);
    if (present.is_null()) {
      written.erase(setup::key_as_written(written, key));
    }
  }
  return written.empty() ? Json() : written;
}

/// A server that is not given is removed. One that is keeps the settings that are not shown.
Json merged_servers(const Json& written, const config::Field& given, const Json& shown) {
  Json servers;
  for (const std::string& name : given.keys()) {
    if (!given[name].has_value()) {
      continue;
    }
    Json server = {{"command", ""}, {"args", ""}, {"url", ""}, {"env", ""}, {"headers", ""}};
    for (const std::string& key : given[name].keys()) {
      server[key] = given[name][key].json();
    }
    servers[name] = merged(member(written, name), server, member(shown, name));
    if (servers[name].is_null()) {
      given[name].fail("invalid_value", R"(an MCP server needs either a "command" or a "url")");
    }
    if (dump_json(servers[name]).find(k_hidden) != std::string::npos) {
      given[name].fail("invalid_value", R"("[hidden]" keeps a stored value, and none fits here; give the value)");
    }
  }
  return servers;
}

/// Switches that are not given stay, so that naming one tool never turns another on.
Json merged_tools(const Json& written, const Json& given, const Json& shown) {
  Json switches = written;
  if (!written.is_object() && !written.is_null()) {
    switches = shown; // From a list, which switches all others off.
  }
  return given == shown ? written : merged(switches, given, shown);
}

Json changed_profile(Json profile, const config::Field& given, const Json& shown) {
  Strings known = config::builtin_keys();
  append_new(known, {"model", "max_parallel", "fallback", "prices"});
  given.allow_only(known);
  Json simple = Json::object();
  for (const std::string& key : known) {
    const config::Field field = given[key];
    const Json present = member(profile, setup::key_as_written(profile, key));
    if (field.is_map() && key == "mcp_servers") {
      written_at(profile, key) = merged_servers(present, field, shown[key]);
    } else if (field.is_map() && key == "tools") {
      written_at(profile, key) = merged_tools(present, field.json(), shown[key]);
    } else if (field.json().is_array() && key == "tools") {
      written_at(profile, key) = field.json(); // An empty list is no reset: it switches all off.
    } else if (field.is_map() && key == "exec") {
      written_at(profile, key) = merged(present, field.json(), shown[key]);
    } else if (field.exists()) {
      simple[key] = field.json();
    }
  }
  return merged(profile, simple, shown);
}

Json get_profile(Call& call) {
  const engine::AgentHome home = engine::find_agent_home(call.environment(), call.text("agent"));
  return {{"name", home.profile.name},
          {"folder", home.folder.string()},
          {"settings", settings_view(home.profile, home.secrets)}};
}

Json save_profile(Call& call) {
  const platform::Environment environment = call.environment();
  const fs::path file = config::user_config_file(environment);
  const std::string name = lower(call.text("agent"));
  const auto given = config::Document::of(call.argument("settings"), "settings");
  setup::update_user_config(file, {"agents", name}, [&](const Json& present) {
    const engine::AgentHome home = contains(config::load_user_config(file).agent_names(), name)
                                       ? engine::find_agent_home(environment, name)
                                       : engine::AgentHome{{.builtin = std::make_shared<config::BuiltinSettings>()}};
    Json profile = changed_profile(present, config::Field(given), settings_view(home.profile, home.secrets));
    written_at(profile, "runtime") = "builtin";
    return profile;
  });
  return get_profile(call);
}

Json delete_profile(Call& call) {
  const platform::Environment environment = call.environment();
  const fs::path file = config::user_config_file(environment);
  const engine::AgentHome home = engine::find_agent_home(environment, call.text("agent"));
  const std::string& name = home.profile.name;
  const config::UserConfig user = config::load_user_config(file);
  const bool is_named =
      user.default_agent == name || std::ranges::count(user.agents, name, &config::AgentProfile::fallback) > 0;
  if (is_named && name != config::k_builtin_agent) {
    throw conflict("agent_in_use",
                   fmt::format(R"("{}" is the default agent or another's fallback; change that in {} first)", name,
                               file.string()));
  }
  setup::edit_user_config(file, {"agents", name}, nullptr);
  return {{"name", name}, {"folder", home.folder.string()}};
}

} // namespace

std::vector<Operation> profile_operations() {
  const Parameter agent = {"agent", Type::text, "A built-in agent's name.", true};
  return {
      {.name = "get_profile",
       .summary = "A built-in agent's settings, without any key.",
       .route = "GET /agents/{agent}",
       .parameters = {agent},
       .reply = "Profile",
       .handler = get_profile},
      {.name = "save_profile",
       .summary = "Create a built-in agent, or change some of its settings, in the user config.",
       .route = "PUT /agents/{agent}",
       .parameters = {agent,
                      {"settings", Type::object, R"(null or "" resets a key, and "[hidden]" keeps a value.)", true}},
       .reply = "Profile",
       .handler = save_profile},
      {.name = "delete_profile",
       .summary = "Remove a built-in agent from the user config. Its folder stays.",
       .route = "DELETE /agents/{agent}",
       .parameters = {agent},
       .handler = delete_profile},
  };
}

} // namespace agentd::api
