#pragma once

#include "agentd/util/text.hpp"

namespace agentd::config {

class Field;

struct SearchService {
  std::string name;
  std::string base_url;  ///< SearXNG's is empty unless the user has given one.
  Strings key_variables; ///< The first that is set holds its key. Empty if it needs none.
};

/// The user config's `web`.
struct WebSettings {
  Strings allow_private; ///< "host" or "host:port", in lower case, with brackets around an IPv6 address.
  Strings search = {"tavily", "searxng", "brave"}; ///< In the order in which they are tried.
  std::vector<SearchService> services = {
      {"tavily", "https://api.tavily.com", {"TAVILY_API_KEY"}},
      {"searxng"},
      {"brave", "https://api.search.brave.com", {"BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"}}};
};

WebSettings read_web_settings(const Field& field);

} // namespace agentd::config
