#include "agentd/tools/web_search.hpp"

#include "agentd/platform/web_request.hpp"
#include "agentd/tools/arguments.hpp"
#include "agentd/tools/web_address.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::tools {
namespace {

using platform::WebRequest;
using platform::WebResponse;

constexpr int k_default_count = 5;
constexpr int k_most_results = 20;
constexpr std::size_t k_max_query_characters = 400;
constexpr std::size_t k_max_reply_bytes = 4U << 20U;
constexpr std::size_t k_max_snippet_bytes = 1500;
constexpr std::size_t k_max_line_bytes = 300;
constexpr std::chrono::seconds k_timeout{15}; // All three fit in a tool's usual time.

struct Question {
  std::string query;
  int count = 0;
  std::string key;
};

/// How one service is asked, and how it answers.
struct Dialect {
  void (*ask)(const Question&, WebRequest& to_base_url);
  std::string (*explain)(const WebResponse&, const Json& reply);
  const Json& (*results)(const Json& reply);
  const char* snippet;
  const char* date;
};

const Json& required_list(const Json& list) {
  if (!list.is_array()) {
    throw tool_failure("its reply has no list of results; check its base_url");
  }
  return list;
}

void ask_tavily(const Question& question, WebRequest& request) {
  request.method = "POST";
  request.url += "/search";
  request.headers["Authorization"] = "Bearer " + question.key;
  request.headers["Content-Type"] = "application/json";
  request.body = dump_json({{"query", question.query}, {"max_results", question.count}, {"search_depth", "basic"}});
}

std::string explain_tavily(const WebResponse& response, const Json& reply) {
  const std::string cause = response.status == 401                             ? "the key was refused. "
                            : response.status == 429                           ? "too many requests. "
                            : response.status == 432 || response.status == 433 ? "the plan's limit is reached. "
                                                                               : "";
  return cause + text_member(member(reply, "detail"), "error");
}

const Json& tavily_results(const Json& reply) {
  return required_list(member(reply, "results"));
}

void ask_searxng(const Question& question, WebRequest& request) {
  request.url += "/search?format=json&q=" + url_encoded(question.query);
}

std::string explain_searxng(const WebResponse& response, const Json& reply) {
  return response.status == 403   ? "add json to `search.formats` in its settings.yml"
         : response.status == 429 ? "its limiter refuses more requests; switch off `server.limiter` in its settings.yml"
                                  : text_member(reply, "error");
}

const Json& searxng_results(const Json& reply) {
  const Json& results = required_list(member(reply, "results"));
  if (const Json& silent = member(reply, "unresponsive_engines"); results.empty() && !silent.empty()) {
    throw tool_failure("its engines did not answer: " + dump_json(silent));
  }
  return results;
}

void ask_brave(const Question& question, WebRequest& request) {
  request.url += fmt::format("/res/v1/web/search?text_decorations=false&count={}&q={}", question.count,
                             url_encoded(question.query));
  request.headers["X-Subscription-Token"] = question.key;
}

std::string explain_brave(const WebResponse& response, const Json& reply) {
  if (response.status == 429) {
    return fmt::format("too many requests (left: {}; seconds until reset: {})",
                       response.header("x-ratelimit-remaining"), response.header("x-ratelimit-reset"));
  }
  return (response.status == 422 ? "the key or the query was refused. " : "") +
         text_member(member(reply, "error"), "detail");
}

const Json& brave_results(const Json& reply) {
  static const Json none = Json::array();
  const bool found_nothing = member(reply, "web").is_null() && member(reply, "query").is_object();
  return found_nothing ? none : required_list(member(member(reply, "web"), "results"));
}

const Dialect& dialect_of(const std::string& service) {
  static const std::map<std::string, Dialect> dialects = {
      {"tavily", {ask_tavily, explain_tavily, tavily_results, "content", "published_date"}},
      {"searxng", {ask_searxng, explain_searxng, searxng_results, "content", "publishedDate"}},
      {"brave", {ask_brave, explain_brave, brave_results, "description", "page_age"}}};
  return dialects.at(service);
}

Json json_or_null(const std::string& body) {
  try {
    return parse_json(body);
  } catch (const Error&) {
    return {};
  }
}

std::vector<SearchResult> ask(const Dialect& dialect, const Question& question, WebRequest request) {
  dialect.ask(question, request);
  const WebResponse response = platform::send(request);
  const Json reply = json_or_null(response.body);
  if (response.status != 200) {
    throw tool_failure(fmt::format("status {}: {}", response.status, dialect.explain(response, reply)));
  }
  std::vector<SearchResult> results;
  for (const Json& item : dialect.results(reply)) {
    const Json& score = member(item, "score");
    if (!text_member(item, "url").empty() && std::ssize(results) < question.count) {
      results.push_back({text_member(item, "title"), text_member(item, "url"), text_member(item, dialect.snippet),
                         score.is_number() ? std::optional(score.get<double>()) : std::nullopt,
                         text_member(item, dialect.date)});
    }
  }
  return results;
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

std::string describe(const SearchAnswer& answer) {
  const auto line = [](const std::string& text, std::size_t bytes) { return head(printable_line(trim(text)), bytes); };
  Strings parts;
  for (const SearchResult& result : answer.results) {
    parts.push_back(fmt::format("{}. {}{}\n{}\n{}", parts.size() + 1, line(result.title, k_max_line_bytes),
                                result.date.empty() ? "" : " (" + line(result.date, k_max_line_bytes) + ")",
                                line(result.url, k_max_snippet_bytes), line(result.snippet, k_max_snippet_bytes)));
  }
  parts.push_back(fmt::format("[{} from {}{}]", count_of(answer.results.size(), "result"), answer.service,
                              answer.failures.empty() ? "" : ", after these failed: " + join(answer.failures, "; ")));
  return join(parts, "\n\n");
}

} // namespace

SearchAnswer search_web(const std::string& query, int count, const config::WebSettings& settings,
                        const platform::Environment& environment, const std::stop_token& stop) {
  Strings failures;
  Strings missing;
  for (const std::string& name : settings.search) {
    const config::SearchService& service = *std::ranges::find(settings.services, name, &config::SearchService::name);
    const Question question{query, std::clamp(count, 1, k_most_results), key_of(service, environment)};
    const WebRequest request{.url = base_url_of(service, environment),
                             .headers = {{"Accept", "application/json"}},
                             .environment = environment,
                             .timeout = k_timeout,
                             .max_bytes = k_max_reply_bytes,
                             .stop = stop};
    if (request.url.empty() || (question.key.empty() && !service.key_variables.empty())) {
      missing.push_back(request.url.empty() ? "SEARXNG_URL" : service.key_variables.front());
      continue;
    }
    try {
      return {name, ask(dialect_of(name), question, request), failures};
    } catch (const Error& error) {
      throw_if_stopped(stop);
      const std::string reason =
          question.key.empty() ? error.what() : replace_all(error.what(), question.key, "[hidden]");
      failures.push_back(fmt::format("{}: {}", name, head(printable_line(trim(reason)), k_max_line_bytes)));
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

AgentTool web_search_tool(const config::WebSettings& settings, const platform::Environment& environment) {
  return make_tool(
      "web_search", "Search the web, for titles, addresses and short extracts.",
      {{"query", "string", "What to look for."},
       {"count?", "integer", fmt::format("Results: {} by default, {} at most.", k_default_count, k_most_results)}},
      [settings, environment](const config::Field& arguments, const std::stop_token& stop) {
        const std::string query = arguments["query"].text();
        const std::size_t characters =
            std::ranges::count_if(query, [](unsigned char c) { return (c & 0xC0U) != 0x80U; });
        if (characters == 0 || characters > k_max_query_characters) {
          throw invalid_argument(fmt::format("query must have 1 to {} characters", k_max_query_characters));
        }
        return describe(
            search_web(query, arguments["count"].integer(1, 1000, k_default_count), settings, environment, stop));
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
