#pragma once

#include "agentd/config/web_settings.hpp"
#include "agentd/core/evidence.hpp"
#include "agentd/util/error.hpp"

#include <stop_token>

namespace agentd::tools {

/// Why a service gave no results.
class SearchFailure : public Error {
public:
  SearchFailure(std::string code, const std::string& message, std::optional<Millis> wait = std::nullopt)
      : Error(ErrorKind::unavailable, std::move(code), message), m_wait(wait) {}

  /// How long the service is to be left alone before it is asked again. Nothing if that would not help.
  std::optional<Millis> wait() const { return m_wait; }

private:
  std::optional<Millis> m_wait;
};

/// A service with its address and its key.
class SearchClient {
public:
  /// `environment` has the key file's variables.
  SearchClient(config::SearchService service, platform::Environment environment);

  /// The variable that the user must still set, or "".
  std::string missing_variable() const;

  /// Throws `invalid_query` for one that the service would refuse.
  void check(const std::string& query) const;

  /// Makes one request. Throws a SearchFailure, whose message is one line and holds no key, or `stopped`.
  std::vector<core::Hit> ask(const std::string& query, int count, const std::stop_token& stop) const;

  const std::string& base_url() const { return m_service.base_url; }

private:
  config::SearchService m_service;
  platform::Environment m_environment;
  std::string m_key;
};

} // namespace agentd::tools
