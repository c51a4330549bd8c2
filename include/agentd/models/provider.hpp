#pragma once

#include "agentd/config/model_settings.hpp"
#include "agentd/platform/web_request.hpp"
#include "agentd/util/secrets.hpp"

namespace agentd::models {

/// A provider's settings with its preset and the environment filled in. It holds the key: never store, log or serve it.
struct Provider : config::ProviderSettings {
  std::string key;               ///< From `api_key_env`, which is always set.
  std::string base_url_variable; ///< If the address came from one.
  bool needs_key = false;
  bool is_listed = false; ///< In the user config.
  std::shared_ptr<const platform::Environment> environment;

  bool lacks_key() const { return needs_key && key.empty(); }
  bool is_local() const { return preset == config::Preset::ollama || preset == config::Preset::llamacpp; }

  /// Its key, and any that its address holds as a password or in its query.
  void add_keys_to(Secrets& secrets) const;

  /// To a route below the base URL, with the key.
  platform::WebRequest request_to(const std::string& route, const std::stop_token& stop) const;

  /// Of the models that it lists, the one for those who name none; or "".
  std::string usual_among(const Strings& names) const;
};

/// Those in the user config, then the other presets.
std::vector<std::shared_ptr<const Provider>> all_providers(const config::ModelSettings& settings,
                                                           const platform::Environment& environment);

/// The variables from which presets take keys.
Strings preset_key_variables();

/// With "[hidden]" for its user, password and query.
std::string masked_url(std::string url);

} // namespace agentd::models
