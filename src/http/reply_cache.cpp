#include "agentd/http/reply_cache.hpp"

#include <utility>

namespace agentd::http {

ReplyCache::Lookup ReplyCache::find(const std::string& target) {
  const Version version = m_store.version();
  const std::lock_guard lock(m_mutex);
  if (std::exchange(m_version, version) != version) {
    clear();
  }
  const auto found = m_bodies.find(target);
  return {found == m_bodies.end() ? std::nullopt : std::optional(found->second), version};
}

void ReplyCache::keep(const std::string& target, Version version, const std::string& body) {
  const std::size_t size = target.size() + body.size();
  const std::lock_guard lock(m_mutex);
  if (!version || version != m_version || size > k_most_bytes) {
    return;
  }
  if (m_bytes + size > k_most_bytes) {
    clear();
  }
  m_bytes += m_bodies.try_emplace(target, body).second ? size : 0;
}

void ReplyCache::clear() {
  m_bodies.clear();
  m_bytes = 0;
}

} // namespace agentd::http
