#pragma once

#include "agentd/config/builtin_settings.hpp"
#include "agentd/config/user_config.hpp"
#include "agentd/util/secrets.hpp"

#include <stop_token>

namespace agentd::models {

/// Where a provider is and how it wants to be asked. It holds the key: never store, log or serve it.
struct Provider;

/// One model, ready to be asked.
struct Model {
  std::shared_ptr<const Provider> provider;
  std::string id; ///< "provider/name"
  std::int64_t context_window = 0;
  std::optional<config::Prices> prices;
  config::Sampling sampling; ///< For what a request leaves open.
  int retries = 0;
  std::string role;   ///< What it was chosen for.
  std::string run_id; ///< The run that asks it, if any.

  /// As its provider calls it.
  std::string name() const { return id.substr(id.find('/') + 1); }
};

/// The models that the user's settings, environment and `.env` make available.
class Catalog {
public:
  /// `environment` already has the key file's variables.
  Catalog(const config::UserConfig& user, const platform::Environment& environment);

  /// Why this agent has no model for a role, with how to add one; or "". It asks no provider.
  std::string obstacle(const config::AgentProfile& agent, const std::string& role, const std::string& named = "") const;

  /// The model to ask, then its fallback if there is one. `named` comes before the agent's model, that before the
  /// role's, and that before the default. Roles are a card's in lower case, "chat", and "summary" for compaction and
  /// memory, whose own model comes first. Throws `no_model` or `unknown_provider`.
  std::vector<Model> choose(const config::AgentProfile& agent, const std::string& role, const std::string& named,
                            const std::stop_token& stop) const;

  /// Adds every provider's key.
  void add_keys_to(Secrets& secrets) const;

  const config::ModelSettings& settings() const { return *m_settings; }
  const std::vector<std::shared_ptr<const Provider>>& providers() const { return m_providers; }

  /// Throws `unknown_provider`.
  std::shared_ptr<const Provider> provider(const std::string& name) const;

  /// Throws `no_model` if it needs a key and has none.
  static void require_key(const Provider& provider);

  /// It has its key, or needs none and the user has named it somewhere. No other is asked unbidden.
  bool is_ready(const Provider& provider) const;

  /// AGENTD_MODEL, else the configured default, else the first provider that is ready; or "".
  std::string default_name() const;

  /// "provider/name", or only "provider" if its list of models must decide. Throws as `choose` does.
  std::string resolve(const std::string& written) const;

  /// The model with this name or alias. It may ask the provider for its list.
  Model find(const std::string& written, const std::stop_token& stop) const;

private:
  std::string name_for(const config::AgentProfile& agent, const std::string& role, const std::string& named) const;
  bool is_own_model(const Model& model, const config::AgentProfile& agent, const std::string& role) const;
  std::string without_alias(const std::string& written) const;

  std::shared_ptr<const config::ModelSettings> m_settings;
  std::vector<std::shared_ptr<const Provider>> m_providers;
};

/// The variables from which any provider takes a key.
Strings key_variables(const config::UserConfig& user);

} // namespace agentd::models
