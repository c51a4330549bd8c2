#include "agentd/tools/mcp_values.hpp"

#include "agentd/tools/mcp_client.hpp"

#include <algorithm>
#include <cctype>

namespace agentd::tools {
namespace {

using Lookup = std::function<std::string(const std::string& name, const std::optional<std::string>& fallback)>;

std::string expand(std::string_view text, const Lookup& value_of) {
  std::string expanded;
  for (auto open = text.find("${"); open != std::string_view::npos; open = text.find("${")) {
    const auto close = text.find('}', open);
    if (close == std::string_view::npos) {
      break;
    }
    const std::string inside(text.substr(open + 2, close - open - 2));
    const auto split_at = inside.find(":-");
    const auto fallback = split_at == std::string::npos ? std::nullopt : std::optional(inside.substr(split_at + 2));
    expanded.append(text.substr(0, open)).append(value_of(inside.substr(0, split_at), fallback));
    text.remove_prefix(close + 1);
  }
  return expanded.append(text);
}

/// What is taken for a key is hidden in every text, so "production" and "/srv/data" must not be.
bool may_be_key(const std::string& name, const std::string& value) {
  const auto has = [](const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; };
  std::error_code ignored;
  if (value.starts_with('/') && fs::exists(value, ignored)) {
    return false;
  }
  const bool named_so =
      std::ranges::any_of(std::array{"key", "token", "secret", "pass", "auth", "credential", "cookie"},
                          [&](const char* word) { return has(lower(name), word); });
  const bool looks_random = value.size() >= 20 && !has(value, " ") && !has(value, "://") &&
                            std::ranges::any_of(value, [](unsigned char c) { return std::isdigit(c) != 0; });
  return named_so || looks_random || (has(value, "://") && has(value, "@"));
}

/// The values in a URL's query, by name.
std::map<std::string, std::string> query_of(const std::string& url) {
  std::map<std::string, std::string> query;
  for (const std::string& pair : split(url.substr(std::min(url.find('?'), url.size())), '&')) {
    query[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
  }
  return query;
}

} // namespace

config::McpServer with_variables(config::McpServer server, const platform::Environment& environment) {
  const Lookup value_of = [&](const std::string& name, const std::optional<std::string>& fallback) {
    std::string value = environment.get(name);
    if (value.empty() && !fallback) {
      throw bad_input("variable_not_set",
                      fmt::format("its settings use ${{{}}}, which is not set; export it, or put it in the .env file "
                                  "beside your config",
                                  name));
    }
    return value.empty() ? *fallback : value;
  };
  const auto expand_home = [&](std::string& word) {
    word = word.starts_with("~/") ? (environment.home() / word.substr(2)).string() : word;
  };
  server.url = expand(server.url, value_of);
  for (auto* values : {&server.env, &server.headers}) {
    for (auto& [name, value] : *values) {
      value = expand(value, value_of);
    }
  }
  expand_home(server.command);
  std::ranges::for_each(server.args, expand_home);
  return server;
}

void add_keys_of(const config::McpServer& server, const platform::Environment& environment, Secrets& secrets) {
  const auto consider = [&](const std::string& name, const std::string& value) {
    if (may_be_key(name, value)) {
      secrets.add(value);
      secrets.add(value.substr(value.rfind(' ') + 1)); // What follows "Bearer".
    }
  };
  const Lookup value_of = [&](const std::string& name, const std::optional<std::string>& fallback) {
    const std::string value = environment.get(name);
    consider(name, value);
    return value.empty() ? fallback.value_or("") : value;
  };
  for (const auto& values : {server.env, server.headers, query_of(expand(server.url, value_of))}) {
    for (const auto& [name, written] : values) {
      consider(name, expand(written, value_of));
    }
  }
}

} // namespace agentd::tools
