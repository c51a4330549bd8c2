#include "agentd/config/builtin_settings.hpp"

#include "agentd/config/field.hpp"
#include "agentd/config/model_settings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace agentd::config {
namespace {

std::map<std::string, std::string> read_texts(const Field& field) {
  std::map<std::string, std::string> texts;
  for (const std::string& name : field.keys()) {
    texts[name] = field[name].text();
  }
  return texts;
}

std::optional<double> read_up_to(const Field& field, int most) {
  if (field.amount(0) > most) {
    field.fail("invalid_value", fmt::format("this must be a number from 0 to {}", most));
  }
  return field.has_value() ? std::optional(field.amount(0)) : std::nullopt;
}

/// "512M", "2 GB", "1GiB". A bare number is megabytes.
std::int64_t read_memory(const Field& field, std::int64_t fallback) {
  if (!field.has_value()) {
    return fallback;
  }
  const std::string text = lower(field.text());
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const std::string unit(trim(end));
  const double megabytes = contains({"g", "gb", "gib"}, unit)       ? number * 1024
                           : contains({"", "m", "mb", "mib"}, unit) ? number
                                                                    : 0;
  if (megabytes >= 16 && megabytes <= 1 << 24U) {
    return static_cast<std::int64_t>(megabytes * (1U << 20U));
  }
  field.fail("invalid_value", "this must be a size of 16M or more, up to 16384G, such as 512M or 2G");
}

ExecSettings read_exec(const Field& field) {
  field.allow_only({"memory", "timeout", "network"});
  const ExecSettings usual;
  return {read_memory(field["memory"], usual.memory_bytes), field["timeout"].duration(usual.timeout),
          field["network"].flag(usual.network)};
}

/// A map switches the tools that it names; a list switches those on and all others off.
std::map<std::string, bool> read_tools(const Field& field) {
  Strings known;
  std::map<std::string, bool> switches;
  for (const auto& [name, usual] : builtin_tools()) {
    known.push_back(name);
    if (field.has_value() && !field.is_map()) {
      switches[name] = false;
    }
  }
  for (const std::string& written : field.is_map() ? field.keys() : field.texts()) {
    const std::string name = replace_all(lower(written), "-", "_");
    if (!contains(known, name)) {
      field.fail("unknown_tool", unknown_name("tool", written, known));
    }
    switches[name] = !field.is_map() || field[written].flag(true);
  }
  return switches;
}

} // namespace

McpServer read_mcp_server(const Field& field, const std::string& name) {
  field.allow_only({"type", "command", "args", "env", "url", "headers", "connect_timeout", "timeout"});
  McpServer server{.name = name,
                   .command = field["command"].text(),
                   .env = read_texts(field["env"]),
                   .url = field["url"].text(),
                   .headers = read_texts(field["headers"])};
  if (server.command.empty() == server.url.empty()) {
    field.fail("invalid_value", fmt::format(R"(the MCP server "{}" needs either a "command" or a "url")", name));
  }
  for (const Field& argument : field["args"].items()) {
    server.args.push_back(argument.text());
  }
  server.connect_timeout = field["connect_timeout"].duration(server.connect_timeout);
  server.timeout = field["timeout"].duration(server.timeout);
  return server;
}

const std::map<std::string, bool>& builtin_tools() {
  static const std::map<std::string, bool> tools = {
      {"list_dir", true},   {"read_file", true},        {"search", true},
      {"write_file", true}, {"edit_file", true},        {"apply_patch", true},
      {"exec", true},       {"web_fetch", false},       {"web_search", false},
      {"load_skill", true}, {"knowledge_search", true}, {"memory_search", true},
      {"remember", true}};
  return tools;
}

bool BuiltinSettings::has_tool(const std::string& name) const {
  return tools.contains(name) ? tools.at(name) : builtin_tools().at(name);
}

const Strings& builtin_keys() {
  static const Strings keys = {"description",   "instructions",   "temperature",  "top_p",        "max_output_tokens",
                               "reasoning",     "fallback_model", "tools",        "mcp_servers",  "disabled_skills",
                               "exec",          "max_steps",      "turn_timeout", "tool_timeout", "max_result_bytes",
                               "remember_every"};
  return keys;
}

BuiltinSettings read_builtin_settings(const Field& profile) {
  BuiltinSettings settings{.description = profile["description"].text(),
                           .instructions = profile["instructions"].text(),
                           .sampling = {read_up_to(profile["temperature"], 2), read_up_to(profile["top_p"], 1),
                                        profile["max_output_tokens"].integer(1, 1'000'000, 0),
                                        reasoning_in(profile["reasoning"])},
                           .fallback_model = profile["fallback_model"].text(),
                           .tools = read_tools(profile["tools"]),
                           .disabled_skills = profile["disabled_skills"].texts(),
                           .exec = read_exec(profile["exec"])};
  for (const std::string& name : profile["mcp_servers"].keys()) {
    settings.mcp_servers.push_back(read_mcp_server(profile["mcp_servers"][name], name));
  }
  settings.max_steps = profile["max_steps"].integer(1, 10'000, settings.max_steps);
  settings.turn_timeout = profile["turn_timeout"].duration(settings.turn_timeout);
  settings.tool_timeout = profile["tool_timeout"].duration(settings.tool_timeout);
  settings.max_result_bytes = profile["max_result_bytes"].integer(256, 1 << 22U, settings.max_result_bytes);
  settings.remember_every = profile["remember_every"].integer(0, 100, settings.remember_every);
  return settings;
}

} // namespace agentd::config
