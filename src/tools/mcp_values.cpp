#include "agentd/tools/mcp_values.hpp"

#include "agentd/tools/mcp_client.hpp"

#include <re2/re2.h>

#include <algorithm>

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

bool is_path(const std::string& value) {
  std::error_code ignored;
  return value.starts_with('/') && fs::exists(value, ignored);
}

bool has_digit(const std::string& value) {
  return value.find_first_of("0123456789") != std::string::npos;
}

/// What is taken for a key is hidden in every text, even in the files that the model writes. So "/srv/data" and the
/// value of AUTH_MODE must not be.
bool is_named_key(const std::string& name, const std::string& value) {
  static const RE2 mentions_key("(?i)key|token|secret|pass|auth|credential|cookie");
  static const RE2 ends_in_key("(?i)(key|token|secret|pass(word|wd|phrase)?|auth(orization)?|credential|cookie)s?$");
  return !is_path(value) && RE2::PartialMatch(name, has_digit(value) ? mentions_key : ends_in_key);
}

bool looks_random(const std::string& value) {
  return value.size() >= 20 && has_digit(value) && value.find(' ') == std::string::npos &&
         value.find("://") == std::string::npos && !is_path(value);
}

bool is_url_with_login(const std::string& value) {
  static const RE2 login(R"(^\S*://[^/\s]+@\S*$)");
  return RE2::PartialMatch(value, login);
}

/// Each argument with what names it: "NAME=" or "Name: " at its start, or else the flag before it.
std::multimap<std::string, std::string> named_arguments(const Strings& arguments) {
  static const RE2 pair(R"(([\w-]+)(?:=|: *)([^/].*))");
  std::multimap<std::string, std::string> named;
  std::string flag;
  for (const std::string& argument : arguments) {
    if (std::string name, value; RE2::FullMatch(argument, pair, &name, &value)) {
      named.emplace(name, value);
    }
    const bool is_flag = argument.starts_with('-');
    named.emplace(is_flag ? "" : flag, argument);
    flag = is_flag && argument.find('=') == std::string::npos && !argument.starts_with("--no-") ? argument : "";
  }
  return named;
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
  const auto add_if = [&](bool is_key, const std::string& value) {
    if (is_key || is_url_with_login(value)) {
      secrets.add(value);
      secrets.add(value.substr(value.rfind(' ') + 1)); // What follows "Bearer".
    }
  };
  const auto consider = [&](const std::string& name, const std::string& value) {
    add_if(is_named_key(name, value) || looks_random(value), value);
  };
  const Lookup value_of = [&](const std::string& name, const std::optional<std::string>& fallback) {
    const std::string value = environment.get(name);
    consider(name, value);
    return value.empty() ? fallback.value_or("") : value;
  };
  const std::string url = expand(server.url, value_of);
  for (const auto& values : {server.env, server.headers, query_of(url)}) {
    for (const auto& [name, written] : values) {
      consider(name, expand(written, value_of));
    }
  }
  // Hosted servers often have the key in their path, which follows the scheme and the host.
  const Strings steps = split(url.substr(0, url.find('?')), '/');
  for (std::size_t at = 2; at < steps.size(); ++at) {
    consider("", steps[at]);
  }
  // By their names only, as a package with its version looks random too.
  for (const auto& [name, value] : named_arguments(server.args)) {
    add_if(is_named_key(name, value), value);
  }
}

} // namespace agentd::tools
