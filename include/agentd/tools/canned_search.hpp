#pragma once

#include "agentd/core/evidence.hpp"

namespace agentd::config {
class Field;
}

namespace agentd::tools {

struct CannedHit {
  std::string source;
  Strings query_contains; ///< Any of them. If empty, the query must share a word with the title or snippet.
  core::Hit hit;
};

struct ForcedError {
  std::string source;
  std::string query_contains; ///< "" is every query.
  std::string error;
};

/// Stands in for the sources in an eval.
struct CannedSearches {
  Strings sources; ///< All that are named.
  std::vector<CannedHit> hits;
  std::vector<ForcedError> errors;

  /// A forced error has the code `forced_error`.
  core::Search search(const std::string& source, const std::string& query, int count) const;

  /// The forced errors that none of these searches met.
  std::vector<ForcedError> unfired(const std::vector<core::Search>& searches) const;
};

/// Reads the keys `canned_results` and `forced_errors` of `holder`, and no others. Throws as Field does.
CannedSearches read_canned_searches(const config::Field& holder);

/// The same from the text of a JSON object.
CannedSearches parse_canned_searches(const std::string& json);

} // namespace agentd::tools
