#pragma once

#include "agentd/util/json_fwd.hpp"
#include "agentd/util/text.hpp"

#include <optional>

namespace agentd::core {

/// One result, as its source gave it.
struct Hit {
  std::string title;
  std::string url;
  std::string snippet;
  std::optional<double> score; ///< On the source's own scale.
  std::string date;
};

/// One query on one source, which agentd made for a Researcher.
struct Search {
  std::string task_id;
  int attempt = 0;
  std::string source;
  std::string query;
  std::vector<Hit> hits;
  std::string code; ///< Why it failed, or "".
  std::string reason;
  std::int64_t duration_ms = 0;
};

/// A result that a report may cite. Its id never changes.
struct Evidence {
  std::string id; ///< E1, E2, ...
  std::string task_id;
  std::string source;
  std::string query;
  std::string title;
  std::string url;
  std::string normalized_url;
  std::string domain;
  std::string snippet;
  std::optional<double> score;
  std::string date;       ///< YYYY-MM-DD, YYYY-MM, YYYY or "".
  Strings other_snippets; ///< What its duplicates said besides. They may be quoted too.
};

/// The spelling that all addresses of one page share. Only for comparing: it need not be one that answers.
std::string normalize_url(std::string_view url);

/// The host in lower case, without "www.". "" if there is none.
std::string domain_of(std::string_view url);

/// "" unless the text names a date; "2 days ago" does not.
std::string normalize_date(std::string_view text);

/// `known`, followed by the searches' new hits in their order. A known item keeps its id, and may gain
/// `other_snippets`, and a title, snippet or date that it lacked. Merging a search again changes nothing.
std::vector<Evidence> merge_evidence(std::vector<Evidence> known, const std::vector<Search>& searches);

void to_json(Json& out, const Hit& hit);
void from_json(const Json& in, Hit& hit);
void to_json(Json& out, const Search& search);
void from_json(const Json& in, Search& search);
void to_json(Json& out, const Evidence& evidence);
void from_json(const Json& in, Evidence& evidence);

} // namespace agentd::core
