#pragma once

// The queries and replies of the sources that do not speak a JSON of their own.

#include "agentd/core/evidence.hpp"

namespace agentd::tools {

/// arXiv's `search_query` for papers with all of these keywords and quoted phrases; "" if there are none. A query
/// that names fields, such as "ti:", is one already.
std::string arxiv_expression(const std::string& query);

struct ArxivFeed {
  bool is_valid = false;
  std::string error;        ///< What an error feed says.
  bool has_matches = false; ///< By its own count, whatever entries came.
  std::vector<core::Hit> hits;
};

ArxivFeed read_arxiv_feed(const std::string& xml);

/// The results in an MCP tool's reply: those of its structured content, or else of its links, resources and texts.
std::vector<core::Hit> hits_in_mcp_result(const Json& result);

} // namespace agentd::tools
