#include "agentd/tools/web_search.hpp"

#include "agentd/platform/retry.hpp"
#include "agentd/tools/arguments.hpp"
#include "agentd/tools/search_formats.hpp"
#include "agentd/tools/web_address.hpp"
#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::tools {
namespace {

using platform::WebRequest;
using platform::WebResponse;
using Hits = std::vector<core::Hit>;

constexpr int k_default_count = 5;
constexpr int k_most_results = 20;
constexpr std::size_t k_max_query_characters = 400;
constexpr std::size_t k_max_brave_words = 50;
constexpr std::size_t k_max_reply_bytes = 4U << 20U;
constexpr std::size_t k_max_hit_snippet_bytes = 1500;
constexpr std::size_t k_max_hit_line_bytes = 300;
constexpr std::chrono::seconds k_search_timeout{15}; // All three fit in a tool's usual time.
constexpr std::chrono::seconds k_arxiv_timeout{45};

struct Question {
  std::string query;
  int count = 0;
  std::string key;
};

/// How one service is asked, and how it answers.
struct Dialect {
  void (*ask)(const Question&, WebRequest& to_base_url);
  Hits (*read)(const WebResponse&);
};

SearchFailure refusal(const WebResponse& response, const char* code, const std::string& explanation,
                      std::optional<Millis> wait = std::nullopt) {
  return {code, fmt::format("status {}{}{}", response.status, explanation.empty() ? "" : ": ", explanation), wait};
}

/// For a status that means the same at every service.
SearchFailure usual_refusal(const WebResponse& response, const std::string& explanation) {
  const Millis wait = platform::retry_after(response).value_or(Millis(0));
  return response.status == 429   ? refusal(response, "rate_limited", "too many requests. " + explanation, wait)
         : response.status >= 500 ? refusal(response, "source_unavailable", explanation, wait)
                                  : refusal(response, "search_refused", explanation);
}

Hits hits_in(const Json& list, const char* snippet, const char* date) {
  if (!list.is_array()) {
    throw SearchFailure("bad_reply", "its reply has no list of results; check its base_url");
  }
  Hits hits;
  for (const Json& item : list) {
    const Json& score = member(item, "score");
    if (!text_member(item, "url").empty()) {
      hits.push_back({text_member(item, "title"), text_member(item, "url"), text_member(item, snippet),
                      score.is_number() ? std::optional(score.get<double>()) : std::nullopt, text_member(item, date)});
    }
  }
  return hits;
}

void ask_tavily(const Question& question, WebRequest& request) {
  request.method = "POST";
  request.url += "/search";
  request.headers["Authorization"] = "Bearer " + question.key;
  request.headers["Content-Type"] = "application/json";
  request.body = dump_json({{"query", question.query}, {"max_results", question.count}, {"search_depth", "basic"}});
}

Hits read_tavily(const WebResponse& response) {
  const Json reply = json_or_null(response.body);
  const std::string detail = text_member(member(reply, "detail"), "error");
  if (response.status == 401) {
    throw refusal(response, "key_refused", "the key was refused. " + detail);
  }
  if (response.status == 432 || response.status == 433) {
    throw refusal(response, "quota_exceeded", "the plan's limit is reached. " + detail);
  }
  if (response.status != 200) {
    throw usual_refusal(response, detail);
  }
  return hits_in(member(reply, "results"), "content", "published_date");
}

void ask_searxng(const Question& question, WebRequest& request) {
  request.url += "/search?format=json&q=" + url_encoded(question.query);
}

Hits read_searxng(const WebResponse& response) {
  const Json reply = json_or_null(response.body);
  if (response.status == 429) { // It allows four an hour, so waiting is no use.
    throw refusal(response, "rate_limited",
                  "its limiter refuses more requests; switch off `server.limiter` in its settings.yml");
  }
  if (response.status != 200) {
    throw usual_refusal(response, response.status == 403 ? "add json to `search.formats` in its settings.yml"
                                                         : text_member(reply, "error"));
  }
  Hits hits = hits_in(member(reply, "results"), "content", "publishedDate");
  if (const Json& silent = member(reply, "unresponsive_engines"); hits.empty() && !silent.empty()) {
    throw SearchFailure("source_unavailable", "its engines did not answer: " + dump_json(silent));
  }
  return hits;
}

void ask_brave(const Question& question, WebRequest& request) {
  request.url += fmt::format("/res/v1/web/search?text_decorations=false&count={}&q={}", question.count,
                             url_encoded(question.query));
  request.headers["X-Subscription-Token"] = question.key;
}

/// Its headers have a value for each window: a second, then a month.
SearchFailure brave_limit(const WebResponse& response) {
  const Strings left = split(response.header("x-ratelimit-remaining"), ',');
  const Strings resets = split(response.header("x-ratelimit-reset"), ',');
  Millis wait = platform::retry_after(response).value_or(Millis(0));
  for (std::size_t window = 0; window < std::min(left.size(), resets.size()); ++window) {
    if (trim(left[window]) == "0") {
      wait = std::max(wait, parse_duration(trim(resets[window])).value_or(Millis(0)));
      break; // A plan without a monthly limit has 0 left of it.
    }
  }
  const std::string text =
      fmt::format("too many requests (left: {}; seconds until reset: {})", join(left, ","), join(resets, ","));
  const bool is_spent = text_member(member(json_or_null(response.body), "error"), "code") == "QUOTA_LIMITED" ||
                        wait > std::chrono::hours(1);
  return is_spent ? refusal(response, "quota_exceeded", text) : refusal(response, "rate_limited", text, wait);
}

Hits read_brave(const WebResponse& response) {
  const Json reply = json_or_null(response.body);
  const std::string detail = text_member(member(reply, "error"), "detail");
  if (response.status == 429) {
    throw brave_limit(response);
  }
  if (response.status == 422) {
    const bool is_key = text_member(member(reply, "error"), "code") == "SUBSCRIPTION_TOKEN_INVALID";
    throw refusal(response, is_key ? "key_refused" : "search_refused", "the key or the query was refused. " + detail);
  }
  if (response.status != 200) {
    throw usual_refusal(response, detail);
  }
  if (member(reply, "web").is_null() && member(reply, "query").is_object()) {
    return {};
  }
  Hits hits = hits_in(member(member(reply, "web"), "results"), "description", "page_age");
  for (core::Hit& hit : hits) { // Its descriptions are HTML.
    for (const auto& [entity, character] :
         {std::pair("&#x27;", "'"), {"&quot;", "\""}, {"&lt;", "<"}, {"&gt;", ">"}, {"&amp;", "&"}}) {
      hit.snippet = replace_all(hit.snippet, entity, character);
    }
  }
  return hits;
}

void ask_arxiv(const Question& question, WebRequest& request) {
  request.url += fmt::format("/api/query?search_query={}&start=0&max_results={}&sortBy=relevance",
                             url_encoded(arxiv_expression(question.query)), question.count);
  request.headers["Accept"] = "application/atom+xml";
  request.timeout = k_arxiv_timeout;
}

Hits read_arxiv(const WebResponse& response) {
  const ArxivFeed feed = read_arxiv_feed(response.body);
  if (response.status != 200 || !feed.error.empty()) {
    throw usual_refusal(response, feed.error);
  }
  if (!feed.is_valid) {
    throw SearchFailure("bad_reply", "its reply is no Atom feed; check its base_url");
  }
  if (feed.hits.empty() && feed.has_matches) {
    throw SearchFailure("source_unavailable", "it counted results, but sent an empty page", Millis(0));
  }
  return feed.hits;
}

const Dialect& dialect_of(const std::string& service) {
  static const std::map<std::string, Dialect> dialects = {{"tavily", {ask_tavily, read_tavily}},
                                                          {"searxng", {ask_searxng, read_searxng}},
                                                          {"brave", {ask_brave, read_brave}},
                                                          {"arxiv", {ask_arxiv, read_arxiv}}};
  return dialects.at(service);
}

std::string key_of(const config::SearchService& service, const platform::Environment& environment) {
  for (const std::string& variable : service.key_variables) {
    if (const std::string key = environment.get(variable); !trim(key).empty()) {
      return std::string(trim(key));
    }
  }
  return "";
}

std::string base_url_of(const config::SearchService& service, const platform::Environment& environment) {
  const std::string url = service.base_url.empty() ? environment.get("SEARXNG_URL") : service.base_url;
  return url.substr(0, url.find_last_not_of("/ \r\n") + 1);
}

std::string describe_hits(const std::string& service, const Hits& hits, const Strings& failures) {
  const auto line = [](const std::string& text, std::size_t bytes) { return head(printable_line(trim(text)), bytes); };
  Strings parts;
  for (const core::Hit& hit : hits) {
    parts.push_back(fmt::format("{}. {}{}\n{}\n{}", parts.size() + 1, line(hit.title, k_max_hit_line_bytes),
                                hit.date.empty() ? "" : " (" + line(hit.date, k_max_hit_line_bytes) + ")",
                                line(hit.url, k_max_hit_snippet_bytes), line(hit.snippet, k_max_hit_snippet_bytes)));
  }
  parts.push_back(fmt::format("[{} from {}{}]", count_of(hits.size(), "result"), service,
                              failures.empty() ? "" : ", after these failed: " + join(failures, "; ")));
  return join(parts, "\n\n");
}

/// Asks the services that are set up, in their order, until one answers; finding nothing is an answer.
std::string search_web(const std::string& query, int count, const config::WebSettings& settings,
                       const platform::Environment& environment, const std::stop_token& stop) {
  Strings failures;
  Strings missing;
  for (const std::string& name : settings.search) {
    const SearchClient client(*std::ranges::find(settings.services, name, &config::SearchService::name), environment);
    if (!client.missing_variable().empty()) {
      missing.push_back(client.missing_variable());
      continue;
    }
    try {
      return describe_hits(name, client.ask(query, count, stop), failures);
    } catch (const SearchFailure& failure) {
      failures.push_back(fmt::format("{}: {}", name, failure.what()));
    }
  }
  if (!failures.empty()) {
    throw Error(ErrorKind::unavailable, "search_failed", "every search service failed: " + join(failures, "; "));
  }
  throw Error(ErrorKind::unavailable, "search_not_set_up",
              missing.empty() ? "`web.search` in agentd's user config names no service"
                              : fmt::format("no search service is set up. The user can set {} in the environment, or "
                                            "in the file .env beside agentd's user config.",
                                            join(missing, " or ")));
}

} // namespace

SearchClient::SearchClient(config::SearchService service, platform::Environment environment)
    : m_service(std::move(service)), m_environment(std::move(environment)), m_key(key_of(m_service, m_environment)) {
  m_service.base_url = base_url_of(m_service, m_environment);
}

std::string SearchClient::missing_variable() const {
  return base_url().empty()                                  ? "SEARXNG_URL"
         : m_key.empty() && !m_service.key_variables.empty() ? m_service.key_variables.front()
                                                             : "";
}

void SearchClient::check(const std::string& query) const {
  if (count_characters(query) > k_max_query_characters) {
    throw SearchFailure("invalid_query", fmt::format("a query may have {} characters", k_max_query_characters));
  }
  if (m_service.name == "brave" && split(query, ' ').size() > k_max_brave_words) {
    throw SearchFailure("invalid_query", fmt::format("a query may have {} words", k_max_brave_words));
  }
  if (m_service.name == "arxiv" && arxiv_expression(query).empty()) {
    throw SearchFailure("invalid_query", "the query has no keyword");
  }
}

Hits SearchClient::ask(const std::string& query, int count, const std::stop_token& stop) const {
  const Question question{query, std::clamp(count, 1, k_most_results), m_key};
  WebRequest request{.url = base_url(),
                     .headers = {{"Accept", "application/json"}},
                     .environment = m_environment,
                     .timeout = k_search_timeout,
                     .max_bytes = k_max_reply_bytes,
                     .stop = stop};
  const auto reason = [&](const Error& error) {
    const std::string text = m_key.empty() ? error.what() : replace_all(error.what(), m_key, "[hidden]");
    return head(printable_line(trim(text)), k_max_hit_line_bytes);
  };
  const Dialect& dialect = dialect_of(m_service.name);
  dialect.ask(question, request);
  try {
    Hits hits = dialect.read(platform::send(request));
    hits.resize(std::min<std::size_t>(hits.size(), question.count));
    return hits;
  } catch (const SearchFailure& failure) {
    throw SearchFailure(failure.code(), reason(failure), failure.wait());
  } catch (const Error& error) {
    throw_if_stopped(stop);
    throw SearchFailure(error.code(), reason(error),
                        error.code() == "network_error" ? std::optional(Millis(0)) : std::nullopt);
  }
}

AgentTool web_search_tool(const config::WebSettings& settings, const platform::Environment& environment) {
  return make_tool(
      "web_search", "Search the web, for titles, addresses and short extracts.",
      {{"query", "string", "What to look for."},
       {"count?", "integer", fmt::format("Results: {} by default, {} at most.", k_default_count, k_most_results)}},
      [settings, environment](const config::Field& arguments, const std::stop_token& stop) {
        const std::string query = arguments["query"].text();
        const std::size_t characters = count_characters(query);
        if (characters == 0 || characters > k_max_query_characters) {
          throw invalid_argument(fmt::format("query must have 1 to {} characters", k_max_query_characters));
        }
        return search_web(query, arguments["count"].integer(1, 1000, k_default_count), settings, environment, stop);
      });
}

Strings search_key_variables(const config::WebSettings& settings) {
  Strings variables;
  for (const config::SearchService& service : settings.services) {
    append_new(variables, service.key_variables);
  }
  return variables;
}

} // namespace agentd::tools
