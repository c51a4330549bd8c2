#pragma once

#include "agentd/config/web_settings.hpp"
#include "agentd/platform/environment.hpp"

#include <stop_token>

namespace agentd::tools {

struct SearchResult {
  std::string title;
  std::string url;
  std::string snippet;
  std::optional<double> score; ///< On the service's own scale.
  std::string date;            ///< As the service gives it, or "".
};

struct SearchAnswer {
  std::string service;
  std::vector<SearchResult> results;
  Strings failures; ///< Of the services that were tried before it, each as "name: reason".
};

/// Asks the services that are set up, in their order, until one answers; finding nothing is an answer.
/// `environment` has the key file's variables. Throws `search_not_set_up`, `search_failed` or `stopped`.
SearchAnswer search_web(const std::string& query, int count, const config::WebSettings& settings,
                        const platform::Environment& environment, const std::stop_token& stop);

} // namespace agentd::tools
