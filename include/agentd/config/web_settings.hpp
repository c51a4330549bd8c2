#pragma once

#include "agentd/config/builtin_settings.hpp"

namespace agentd::config {

class Field;

/// How often research may ask a source, in the whole daemon.
struct SearchPace {
  Millis interval{0};
  bool one_at_a_time = false; ///< Then the interval starts when a request has ended.
};

struct SearchService {
  std::string name;
  std::string base_url;  ///< SearXNG's is empty unless the user has given one.
  Strings key_variables; ///< The first that is set holds its key. Empty if it needs none.
  SearchPace pace;
};

/// An MCP tool in which research looks. It goes by its server's name.
struct McpSource {
  McpServer server;
  std::string tool;
  std::string query_argument;
  std::string count_argument; ///< "" if it has none.
  std::string arguments;      ///< The others, as a JSON object.
  std::string description;
  SearchPace pace;
};

/// The user config's `web`.
struct WebSettings {
  Strings allow_private; ///< "host" or "host:port", in lower case, with brackets around an IPv6 address.
  Strings search = {"tavily", "searxng", "brave"}; ///< In the order in which they are tried.
  std::vector<SearchService> services = {
      {"tavily", "https://api.tavily.com", {"TAVILY_API_KEY"}, {Millis(600)}},
      {.name = "searxng", .pace = {Millis(500)}},
      {"brave", "https://api.search.brave.com", {"BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"}, {Millis(1000), true}},
      {"arxiv", "https://export.arxiv.org", {}, {Millis(3000), true}}};
  std::vector<McpSource> mcp_sources;
};

WebSettings read_web_settings(const Field& field);

} // namespace agentd::config
