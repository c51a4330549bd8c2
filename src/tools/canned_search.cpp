#include "agentd/tools/canned_search.hpp"

#include "agentd/config/field.hpp"
#include "agentd/core/words.hpp"

#include <algorithm>

namespace agentd::tools {
namespace {

constexpr const char* k_forced = "forced_error";

bool holds(const std::string& query, const std::string& part) {
  return lower(core::single_spaced(query)).find(lower(core::single_spaced(part))) != std::string::npos;
}

const ForcedError* error_for(const std::vector<ForcedError>& errors, const std::string& source,
                             const std::string& query) {
  const auto found = std::ranges::find_if(
      errors, [&](const ForcedError& error) { return error.source == source && holds(query, error.query_contains); });
  return found == errors.end() ? nullptr : &*found;
}

/// So that "agent" finds "agents".
Strings stems_in(const std::string& text) {
  Strings stems = core::keywords_in(lower(text));
  for (std::string& stem : stems) {
    stem.resize(stem.size() - (stem.size() > 3 && stem.ends_with('s') ? 1 : 0));
  }
  return stems;
}

/// 0 if it is no answer. One that names the query comes before any that shares words with it.
std::size_t fit(const CannedHit& canned, const std::string& query) {
  const Strings wanted = stems_in(query);
  if (!canned.query_contains.empty()) {
    const bool is_named =
        std::ranges::any_of(canned.query_contains, [&](const auto& part) { return holds(query, part); });
    return is_named ? wanted.size() + 1 : 0;
  }
  const Strings present = stems_in(canned.hit.title + " " + canned.hit.snippet);
  return std::ranges::count_if(wanted, [&](const std::string& stem) { return contains(present, stem); });
}

CannedHit read_hit(const config::Field& field, const std::string& source) {
  field.allow_only({"query_contains", "title", "url", "snippet", "content", "summary", "relevance_score", "score",
                    "published_date", "date", "metadata"});
  const config::Field score = field.either({"relevance_score", "score"});
  const core::Hit hit{field["title"].text(), field["url"].text(),
                      field.either({"snippet", "content", "summary"}).text(),
                      score.has_value() ? std::optional(score.amount(0)) : std::nullopt,
                      field.either({"published_date", "date"}).text()};
  if (hit.title.empty() && hit.snippet.empty()) {
    field.fail("invalid_value", R"(a canned result needs a "title" or a "snippet")");
  }
  return {source, field["query_contains"].texts(), hit};
}

} // namespace

core::Search CannedSearches::search(const std::string& source, const std::string& query, int count) const {
  core::Search search{.source = source, .query = query};
  if (const ForcedError* error = error_for(errors, source, query)) {
    search.code = k_forced;
    search.reason = error->error;
    return search;
  }
  std::multimap<std::size_t, core::Hit, std::greater<>> best_first;
  for (const CannedHit& canned : hits) {
    best_first.emplace(canned.source == source ? fit(canned, query) : 0, canned.hit);
  }
  for (const auto& [closeness, hit] : best_first) {
    if (closeness > 0 && std::ssize(search.hits) < count) {
      search.hits.push_back(hit);
    }
  }
  return search;
}

std::vector<ForcedError> CannedSearches::unfired(const std::vector<core::Search>& searches) const {
  std::vector<ForcedError> left;
  for (const ForcedError& error : errors) {
    if (std::ranges::none_of(searches, [&](const core::Search& search) {
          return search.code == k_forced && error_for(errors, search.source, search.query) == &error;
        })) {
      left.push_back(error);
    }
  }
  return left;
}

CannedSearches read_canned_searches(const config::Field& holder) {
  CannedSearches canned;
  for (const std::string& source : holder["canned_results"].keys()) {
    append_new(canned.sources, {lower(source)});
    for (const config::Field& item : holder["canned_results"][source].items()) {
      canned.hits.push_back(read_hit(item, lower(source)));
    }
  }
  for (const std::string& source : holder["forced_errors"].keys()) {
    append_new(canned.sources, {lower(source)});
    for (const config::Field& item : holder["forced_errors"][source].items()) {
      item.allow_only({"query_contains", "error"});
      canned.errors.push_back({lower(source), item["query_contains"].text(), item["error"].text("a forced error")});
    }
  }
  return canned;
}

CannedSearches parse_canned_searches(const std::string& json) {
  const auto document = config::Document::parse(json, "canned.json");
  return read_canned_searches(config::Field(document));
}

} // namespace agentd::tools
