#include "agentd/setup/effective_settings.hpp"

#include "agentd/config/document.hpp"
#include "agentd/config/key_file.hpp"
#include "agentd/engine/keys.hpp"
#include "agentd/models/catalog.hpp"
#include "agentd/models/provider.hpp"
#include "agentd/util/json.hpp"

namespace agentd::setup {
namespace {

constexpr const char* k_hidden = "[hidden]";

/// Under these, a key can be in any form, so nothing is shown.
bool may_hold_keys(const Strings& path) {
  return std::ranges::any_of(path, [](const std::string& step) {
    return contains({"env", "headers", "args", "arguments", "notify"}, lower(step));
  });
}

class Listing {
public:
  explicit Listing(const platform::Environment& environment)
      : m_environment(environment), m_with_keys(config::with_key_file(environment, m_file)) {}

  std::map<std::string, Setting> make() {
    const auto document = config::Document::parse(platform::read_file(m_file).value_or(""), m_file.filename());
    add_written(document, document.value(), {}, "");
    add_default("default_agent", "the first that is ready");
    add_default("sandbox.level", name_of(m_user.sandbox.level));
    add_default("retention", format_duration(m_user.retention));
    add_default("pool_size", std::to_string(m_user.pool_size));
    add_models();
    for (const config::AgentProfile& agent : m_user.agents) {
      if (agent.builtin) {
        add_agent("agents." + agent.name + ".", *agent.builtin);
      }
    }
    for (const std::string& variable : engine::own_key_variables(m_user)) {
      add_variable("keys." + variable, variable, k_hidden);
    }
    const Secrets secrets = engine::known_secrets(m_user, m_with_keys);
    for (auto& [name, setting] : m_settings) {
      setting.value = secrets.mask(setting.value);
    }
    return m_settings;
  }

private:
  void add_written(const config::Document& document, const Json& value, const Strings& path, const std::string& name) {
    if (value.is_object()) {
      for (const auto& [key, child] : value.items()) {
        Strings deeper = path;
        deeper.push_back(key);
        const bool is_users_word = may_hold_keys(path) ||
                                   (path.size() == 1 && contains({"agents", "providers"}, name)) ||
                                   key.find('/') != std::string::npos || name == "models.aliases" ||
                                   name.ends_with("mcp_servers") || name == "web.mcp_sources";
        const std::string plain = may_hold_keys(path) ? key
                                  : is_users_word     ? lower(key)
                                                      : replace_all(lower(key), "-", "_");
        add_written(document, child, deeper, name.empty() ? plain : name + "." + plain);
      }
    } else if (!value.is_null()) {
      const std::string text = value.is_string() ? value.get<std::string>() : dump_json(value);
      const bool has_url = text.find("://") != std::string::npos;
      m_settings[name] = {may_hold_keys(path) ? k_hidden
                          : has_url           ? models::masked_url(text)
                                              : text,
                          document.locate(path)};
    }
  }

  void add_default(const std::string& name, const std::string& value) {
    m_settings.emplace(name, Setting{value, "default"});
  }

  void add_variable(const std::string& name, const std::string& variable, const std::string& shown) {
    if (!m_with_keys.get(variable).empty()) {
      m_settings[name] = {shown, (m_environment.get(variable).empty() ? ".env: " : "environment: ") + variable};
    }
  }

  void add_models() {
    const models::Catalog catalog(m_user, m_with_keys);
    add_default("models.default", catalog.default_name().empty() ? "none" : catalog.default_name());
    add_variable("models.default", "AGENTD_MODEL", catalog.default_name());
    add_default("models.retries", std::to_string(catalog.settings().retries));
    for (const auto& provider : catalog.providers()) {
      if (!provider->is_listed && !catalog.is_ready(*provider)) {
        continue;
      }
      const std::string prefix = "providers." + provider->name + ".";
      add_default(prefix + "dialect", name_of(*provider->dialect));
      add_default(prefix + "api_key_env", provider->api_key_env);
      add_default(prefix + "base_url", models::masked_url(provider->base_url));
      add_variable(prefix + "base_url", provider->base_url_variable, models::masked_url(provider->base_url));
      if (provider->preset == config::Preset::ollama && !m_settings.contains(prefix + "context_window")) {
        add_variable(prefix + "context_window", "OLLAMA_CONTEXT_LENGTH", std::to_string(provider->context_window));
      }
      add_default(prefix + "context_window", std::to_string(provider->context_window));
    }
  }

  void add_agent(const std::string& prefix, const config::BuiltinSettings& agent) {
    add_default(prefix + "max_steps", std::to_string(agent.max_steps));
    add_default(prefix + "turn_timeout", format_duration(agent.turn_timeout));
    add_default(prefix + "tool_timeout", format_duration(agent.tool_timeout));
    add_default(prefix + "max_result_bytes", std::to_string(agent.max_result_bytes));
    add_default(prefix + "remember_every", std::to_string(agent.remember_every));
  }

  const platform::Environment& m_environment;
  const fs::path m_file = config::user_config_file(m_environment);
  const platform::Environment m_with_keys;
  const config::UserConfig m_user = config::load_user_config(m_file);
  std::map<std::string, Setting> m_settings;
};

} // namespace

std::map<std::string, Setting> effective_settings(const platform::Environment& environment) {
  return Listing(environment).make();
}

} // namespace agentd::setup
