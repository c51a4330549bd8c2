#pragma once

#include "agentd/store/store.hpp"

#include <mutex>
#include <optional>
#include <unordered_map>

namespace agentd::http {

/// Replies that follow from the store alone, each kept until the next commit. Clients that poll, or that all fetch
/// after one event, are then answered on the loop.
class ReplyCache {
public:
  static constexpr std::size_t k_most_bytes = 4U << 20U;

  /// Without one, nothing is found or kept.
  using Version = std::optional<std::int64_t>;

  struct Lookup {
    std::optional<std::string> body;
    Version version;
  };

  explicit ReplyCache(const store::Store& store) : m_store(store) {}

  /// Only on the loop.
  Lookup find(const std::string& target);

  /// On any thread. `body` must have been read from the store after the `find` that gave `version`.
  void keep(const std::string& target, Version version, const std::string& body);

private:
  void clear();

  const store::Store& m_store;
  std::mutex m_mutex;
  std::unordered_map<std::string, std::string> m_bodies;
  std::size_t m_bytes = 0;
  Version m_version;
};

} // namespace agentd::http
