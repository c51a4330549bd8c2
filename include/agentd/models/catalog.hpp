#pragma once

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
};

/// The variables from which any provider takes a key.
Strings key_variables(const config::UserConfig& user);

} // namespace agentd::models
