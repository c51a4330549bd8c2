#pragma once

// The places where research looks: search services, arXiv, and MCP tools.

#include "agentd/config/web_settings.hpp"
#include "agentd/core/evidence.hpp"
#include "agentd/platform/process.hpp"

namespace agentd::tools {

struct SourceState {
  std::string name;
  std::string description; ///< One line, for whoever plans the searches.
  std::string problem;     ///< What the user must set before it can be used, or "".
};

/// Every source that the settings know. It asks none of them. `environment` has the key file's variables.
std::vector<SourceState> search_sources(const config::WebSettings& settings, const platform::Environment& environment);

/// The names of those without a problem.
Strings usable_sources(const config::WebSettings& settings, const platform::Environment& environment);

/// What a search needs from the attempt that it serves.
struct SearchSetting {
  platform::Environment environment; ///< It has the key file's variables.

  /// How to run an MCP server's program in the sandbox; all but its arguments and `env`.
  std::function<platform::Command(const config::McpServer&)> start;
  std::stop_token stop;
};

/// Waits for the source's turn, which all threads share, and asks it for up to `count` results. A failure is told by
/// the result's `code` and `reason`, which hold no key. Throws only `stopped`.
core::Search search_source(const std::string& source, const std::string& query, int count,
                           const config::WebSettings& settings, const SearchSetting& setting);

} // namespace agentd::tools
