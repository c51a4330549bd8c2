#pragma once

#include "agentd/models/catalog.hpp"
#include "agentd/util/json_fwd.hpp"

namespace agentd::setup {

/// Shows, changes and tests the user's providers and models, for REST and the command line. No view holds a key.
class ModelSetup {
public:
  /// `environment` is without the key file's variables.
  explicit ModelSetup(platform::Environment environment);

  const models::Catalog& catalog() const { return m_catalog; }

  /// Throws `unknown_provider` as something that is not found.
  const models::Provider& provider(const std::string& name) const;
  Json provider_view(const std::string& name) const;
  Json choices_view() const;

  /// A few tokens' worth of a call, with no retry and no fallback. "" is the default model.
  Json test(const std::string& model, const std::stop_token& stop) const;

  // These change files, and not this object. In `change`, null or "" resets a value.
  void save_provider(const std::string& name, const Json& change) const;
  void remove_provider(const std::string& name) const;
  void save_choices(const Json& change) const;

private:
  const models::Provider* provider_if_any(const std::string& name) const;
  Json changed_entry(const std::string& name, Json entry, const Json& change) const;

  platform::Environment m_environment;
  fs::path m_file;
  models::Catalog m_catalog;
};

} // namespace agentd::setup
