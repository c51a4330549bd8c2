#include "agentd/engine/keys.hpp"

#include "agentd/config/key_file.hpp"
#include "agentd/config/web_settings.hpp"
#include "agentd/models/catalog.hpp"
#include "agentd/runtimes/clients.hpp"
#include "agentd/tools/mcp_client.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

constexpr std::size_t k_shortest_guessed_key = 16;

/// By its name, as in GITHUB_TOKEN, and by its value, which is no word, number, path or sentence.
bool looks_like_key(const std::string& name, const std::string& value) {
  const Strings words = split(lower(name), '_');
  return !words.empty() && contains({"key", "apikey", "token", "secret", "password", "pat"}, words.back()) &&
         value.size() >= k_shortest_guessed_key && !value.starts_with('/') && value.find(' ') == std::string::npos;
}

void add_likely_keys(const platform::Environment& environment, Secrets& secrets) {
  for (const std::string& entry : split(environment.to_block(), '\0')) {
    const std::string name = entry.substr(0, entry.find('='));
    if (looks_like_key(name, environment.get(name))) {
      secrets.add(environment.get(name));
    }
  }
}

} // namespace

Strings own_key_variables(const config::UserConfig& user) {
  Strings variables = models::key_variables(user);
  append_new(variables, tools::search_key_variables(*user.web));
  return variables;
}

Secrets known_secrets(const config::UserConfig& user, const platform::Environment& environment) {
  Strings variables = own_key_variables(user);
  for (const runtimes::Client& client : runtimes::known_clients()) {
    append_new(variables, client.api_keys);
    append_new(variables, client.login_tokens);
  }
  Secrets secrets;
  const auto add_keys_in = [&](const platform::Environment& source) {
    for (const std::string& variable : variables) {
      secrets.add(std::string(trim(source.get(variable))));
    }
    add_likely_keys(source, secrets);
  };
  add_keys_in(environment);
  models::Catalog(user, environment).add_keys_to(secrets);
  for (const config::AgentProfile& agent : user.agents) {
    add_keys_in(agent.env);
    for (const config::McpServer& server :
         agent.builtin ? agent.builtin->mcp_servers : std::vector<config::McpServer>()) {
      tools::add_keys_of(server, environment, secrets);
    }
  }
  for (const config::McpSource& source : user.web->mcp_sources) {
    tools::add_keys_of(source.server, environment, secrets);
  }
  return secrets;
}

std::string without_keys(const std::string& text, const fs::path& user_config,
                         const platform::Environment& environment) {
  return known_secrets(*config::user_config_in_force(user_config), config::with_key_file(environment, user_config))
      .mask(text);
}

} // namespace agentd::engine
