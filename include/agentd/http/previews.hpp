#pragma once

#include "agentd/artefacts/sites.hpp"
#include "agentd/http/server.hpp"
#include "agentd/platform/thread_pool.hpp"

namespace agentd::http {

/// Serves each previewed site under the host name SECRET.localhost. That is an origin of its own, and one that the
/// router refuses, so an agent's page reaches neither the API nor the panel's storage.
class Previews {
public:
  explicit Previews(const artefacts::Sites& sites) : m_sites(sites) {}

  /// Answers the request, and returns true, if its Host has the form of a preview's.
  bool handle(const Request& request, const std::shared_ptr<Exchange>& exchange);

private:
  static constexpr std::size_t k_threads = 4;

  const artefacts::Sites& m_sites;
  platform::ThreadPool m_readers{k_threads};
};

} // namespace agentd::http
