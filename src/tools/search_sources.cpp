#include "agentd/tools/search_sources.hpp"

#include "agentd/core/words.hpp"
#include "agentd/tools/arguments.hpp"
#include "agentd/tools/mcp_client.hpp"
#include "agentd/tools/mcp_values.hpp"
#include "agentd/tools/search_formats.hpp"
#include "agentd/tools/web_search.hpp"
#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>

namespace agentd::tools {
namespace {

using Clock = std::chrono::steady_clock;
using Hits = std::vector<core::Hit>;

constexpr int k_most_tries = 3;
constexpr Millis k_longest_wait = std::chrono::minutes(1);
constexpr Millis k_longest_ban = std::chrono::hours(1);
constexpr std::size_t k_max_snippet_bytes = 4000;
constexpr std::size_t k_max_field_bytes = 400;

/// Spaces out the requests that all threads make to one source.
class Queue {
public:
  static Queue& of(const std::string& source) {
    static std::mutex mutex;
    static std::map<std::string, Queue> queues;
    const std::lock_guard lock(mutex);
    return queues[source];
  }

  /// Makes the request when its turn has come. `backoff` is the least pause after a failure that may pass.
  Hits take_turn(const config::SearchPace& pace, Millis backoff, const std::stop_token& stop,
                 const std::function<Hits()>& request) {
    enter(pace, stop);
    const auto leave = [&](Millis pause) {
      const std::lock_guard lock(m_mutex);
      m_is_busy = false;
      m_next = std::max(m_next, Clock::now() + (pace.one_at_a_time ? pace.interval : Millis(0)));
      m_refused_until = std::max(m_refused_until, Clock::now() + std::min(pause, k_longest_ban));
      m_changed.notify_all();
    };
    try {
      Hits hits = request();
      leave({});
      return hits;
    } catch (const SearchFailure& failure) {
      leave(failure.wait() ? std::max(*failure.wait(), std::min(backoff, k_longest_wait)) : Millis(0));
      throw;
    } catch (...) {
      leave({});
      throw;
    }
  }

private:
  void enter(const config::SearchPace& pace, const std::stop_token& stop) {
    std::unique_lock lock(m_mutex);
    for (;;) {
      m_changed.wait(lock, stop, [&] { return !m_is_busy; });
      throw_if_stopped(stop);
      if (m_refused_until > Clock::now() + k_longest_wait) {
        throw SearchFailure("rate_limited", "it asked to be left alone for more than a minute, so it was not asked");
      }
      const Clock::time_point turn = std::max(m_next, m_refused_until);
      if (turn <= Clock::now()) {
        break;
      }
      m_changed.wait_until(lock, stop, turn, [] { return false; });
    }
    m_is_busy = pace.one_at_a_time;
    m_next = Clock::now() + pace.interval;
  }

  std::mutex m_mutex;
  std::condition_variable_any m_changed;
  bool m_is_busy = false;
  Clock::time_point m_next;
  Clock::time_point m_refused_until;
};

Hits ask_service(const config::SearchService& service, const std::string& query, int count,
                 const SearchSetting& setting) {
  const SearchClient client(service, setting.environment);
  client.check(query);
  Queue& queue = Queue::of(service.name + " " + client.base_url());
  for (int tries = 1;; ++tries) {
    try {
      return queue.take_turn(service.pace, service.pace.interval * 2 * tries, setting.stop,
                             [&] { return client.ask(query, count, setting.stop); });
    } catch (const SearchFailure& failure) {
      if (!failure.wait() || *failure.wait() > k_longest_wait || tries == k_most_tries) {
        throw;
      }
    }
  }
}

/// YAML gives every value as text, so the tool's schema tells which are numbers and switches.
Json typed(const Json& value, const Json& schema) {
  if (value.is_string()) {
    const Json read = json_or_null(value.get<std::string>());
    const auto allows = [&](const char* type) {
      return dump_json(member(schema, "type")).find(type) != std::string::npos;
    };
    const Json& choices = member(schema, "anyOf");
    const bool fits = read.is_number() ? allows("integer") || allows("number") : read.is_boolean() && allows("boolean");
    return fits ? read : choices.is_array() && !choices.empty() ? typed(value, choices[0]) : value;
  }
  Json result = value;
  if (result.is_structured()) {
    for (const auto& [key, inner] : result.items()) {
      inner = typed(inner, value.is_array() ? member(schema, "items") : member(member(schema, "properties"), key));
    }
  }
  return result;
}

Hits ask_tool(const config::McpSource& source, const std::string& query, int count, const SearchSetting& setting) {
  const auto arguments_for = [&](const Json& schema) {
    Json arguments = typed(parse_json(source.arguments), schema);
    arguments[source.query_argument] = query;
    if (!source.count_argument.empty()) {
      arguments[source.count_argument] = count;
    }
    return arguments;
  };
  const McpSetting connection{
      .environment = setting.environment, .start = [&] { return setting.start(source.server); }, .stop = setting.stop};
  return Queue::of(source.server.name).take_turn(source.pace, {}, setting.stop, [&] {
    return hits_in_mcp_result(call_mcp_tool(source.server, connection, source.tool, arguments_for));
  });
}

Hits ask(const core::Search& search, int count, const config::WebSettings& settings, const SearchSetting& setting) {
  Strings names;
  for (const SourceState& state : search_sources(settings, setting.environment)) {
    names.push_back(state.name);
    if (state.name == search.source && !state.problem.empty()) {
      throw SearchFailure("source_not_set_up", state.problem);
    }
  }
  const std::string query = core::single_spaced(search.query);
  if (query.empty()) {
    throw SearchFailure("invalid_query", "the query is empty");
  }
  for (const config::SearchService& service : settings.services) {
    if (service.name == search.source) {
      return ask_service(service, query, count, setting);
    }
  }
  for (const config::McpSource& source : settings.mcp_sources) {
    if (source.server.name == search.source) {
      return ask_tool(source, query, count, setting);
    }
  }
  throw SearchFailure("unknown_source", unknown_name("source", search.source, names));
}

Secrets keys_of_sources(const config::WebSettings& settings, const platform::Environment& environment) {
  Secrets secrets;
  for (const std::string& variable : search_key_variables(settings)) {
    secrets.add(std::string(trim(environment.get(variable))));
  }
  for (const config::McpSource& source : settings.mcp_sources) {
    add_keys_of(source.server, environment, secrets);
  }
  return secrets;
}

} // namespace

std::vector<SourceState> search_sources(const config::WebSettings& settings, const platform::Environment& environment) {
  std::vector<SourceState> states;
  for (const config::SearchService& service : settings.services) {
    const bool is_arxiv = service.name == "arxiv";
    SourceState state{
        service.name,
        is_arxiv ? "Abstracts of scientific preprints. A paper must have every word, so use 2 to 4 English keywords."
                 : "Pages from the whole web. Use a short query, as in a search box."};
    if (!is_arxiv && !contains(settings.search, service.name)) {
      state.problem = "add it to `web.search` in agentd's user config";
    } else if (const std::string missing = SearchClient(service, environment).missing_variable(); !missing.empty()) {
      state.problem =
          fmt::format("set {} in the environment, or in the file .env beside agentd's user config", missing);
    }
    states.push_back(state);
  }
  for (const config::McpSource& source : settings.mcp_sources) {
    states.push_back({source.server.name, source.description});
    try {
      with_variables(source.server, environment);
    } catch (const Error& error) {
      states.back().problem = error.what();
    }
  }
  return states;
}

Strings usable_sources(const config::WebSettings& settings, const platform::Environment& environment) {
  Strings names;
  for (const SourceState& state : search_sources(settings, environment)) {
    if (state.problem.empty()) {
      names.push_back(state.name);
    }
  }
  return names;
}

core::Search search_source(const std::string& source, const std::string& query, int count,
                           const config::WebSettings& settings, const SearchSetting& setting) {
  const Clock::time_point start = Clock::now();
  const Secrets secrets = keys_of_sources(settings, setting.environment);
  const auto tidy = [&](const std::string& text, std::size_t bytes) {
    return head(core::single_spaced(secrets.mask(text)), bytes);
  };
  core::Search search{.source = source, .query = query};
  try {
    for (const core::Hit& hit : ask(search, count, settings, setting)) {
      if (std::ssize(search.hits) < count) {
        search.hits.push_back({tidy(hit.title, k_max_field_bytes), tidy(hit.url, k_max_snippet_bytes),
                               tidy(hit.snippet, k_max_snippet_bytes), hit.score, tidy(hit.date, k_max_field_bytes)});
      }
    }
  } catch (const Error& error) {
    throw_if_stopped(setting.stop);
    search.code = error.code();
    search.reason = tidy(error.what(), k_max_field_bytes);
  }
  search.duration_ms = std::chrono::duration_cast<Millis>(Clock::now() - start).count();
  return search;
}

} // namespace agentd::tools
