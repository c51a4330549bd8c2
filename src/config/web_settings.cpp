#include "agentd/config/web_settings.hpp"

#include "agentd/config/field.hpp"
#include "agentd/util/json.hpp"

#include <re2/re2.h>

namespace agentd::config {
namespace {

void read_service(const Field& field, SearchService& service) {
  field.allow_only(service.key_variables.empty() ? Strings{"base_url", "interval"}
                                                 : Strings{"base_url", "interval", "api_key_env"});
  service.pace.interval = field["interval"].duration(service.pace.interval);
  service.base_url = field["base_url"].text(service.base_url);
  if (!RE2::FullMatch(service.base_url, R"((?i)|https?://[^\s?#]+)")) {
    field["base_url"].fail("invalid_value", "this must be an address that starts with http:// or https://");
  }
  if (const std::string variable = field["api_key_env"].text(); !variable.empty()) {
    if (!RE2::FullMatch(variable, R"([A-Za-z_]\w*)")) {
      field["api_key_env"].fail("invalid_value", "this must be the name of a variable, not the key itself");
    }
    service.key_variables = {variable};
  }
}

McpSource read_mcp_source(const Field& field, const std::string& name) {
  field.allow_only({"server", "tool", "query_argument", "count_argument", "arguments", "description", "interval"});
  if (!field["server"].is_map() || field["tool"].text().empty()) {
    field.fail("invalid_value",
               fmt::format(R"(the source "{}" needs a "tool", and a "server" with its "command" or "url")", name));
  }
  return {.server = read_mcp_server(field["server"], name),
          .tool = field["tool"].text(),
          .query_argument = field["query_argument"].text("query"),
          .count_argument = field["count_argument"].text(),
          .arguments = field["arguments"].keys().empty() ? "{}" : dump_json(field["arguments"].json()),
          .description = field["description"].text(fmt::format("The MCP tool {}.", field["tool"].text())),
          .pace = {field["interval"].duration({})}};
}

std::vector<McpSource> read_mcp_sources(const Field& field, Strings taken) {
  std::vector<McpSource> sources;
  for (const std::string& written : field.keys()) {
    const std::string name = lower(written);
    if (contains(taken, name) || !RE2::FullMatch(name, R"(\w[\w-]{0,39})")) {
      field[written].fail("invalid_value", "a source needs a name of its own, of up to 40 letters, digits, - and _");
    }
    taken.push_back(name);
    sources.push_back(read_mcp_source(field[written], name));
  }
  return sources;
}

} // namespace

WebSettings read_web_settings(const Field& field) {
  WebSettings settings;
  const Strings services = settings.search;
  Strings known = {"allow_private", "search", "arxiv", "mcp_sources"};
  append_new(known, services);
  field.allow_only(known);
  for (const Field& host : field["allow_private"].items()) {
    settings.allow_private.push_back(lower(host.text()));
    if (!RE2::FullMatch(settings.allow_private.back(), R"(([\w.-]+|\[[0-9a-f:.]+\])(:[1-9]\d{0,4})?)")) {
      host.fail("invalid_value", R"(this must be a host or host:port, such as wiki.lan, localhost:3000 or "[::1]")");
    }
  }
  if (field["search"].has_value()) {
    settings.search.clear();
  }
  for (const Field& item : field["search"].items()) {
    const std::string name = lower(item.text());
    if (!contains(services, name)) {
      item.fail("invalid_value", unknown_name("search service", name, services));
    }
    append_new(settings.search, {name});
  }
  for (SearchService& service : settings.services) {
    if (field[service.name].has_value()) {
      read_service(field[service.name], service);
    }
  }
  settings.mcp_sources = read_mcp_sources(field["mcp_sources"], known);
  return settings;
}

} // namespace agentd::config
