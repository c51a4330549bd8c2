#pragma once

#include "agentd/store/commit_watch.hpp"

#include <mutex>
#include <optional>

namespace agentd::http {

/// Replies that follow from the store alone, each kept until the next commit. Clients that poll, or that all fetch
/// after one event, are then answered on the loop.
class ReplyCache {
public:
  static constexpr std::size_t k_most_bytes = 4U << 20U;

  struct Lookup {
    std::optional<std::string> body;
    std::int64_t version = 0;
  };

  explicit ReplyCache(const fs::path& store_file) : m_commits(store_file) {}

  /// Only on the loop.
  Lookup find(const std::string& target);

  /// On any thread. `body` must have been read from the store after the `find` that gave `version`.
  void keep(const std::string& target, std::int64_t version, const std::string& body);

private:
  void clear();

  store::CommitWatch m_commits;
  std::mutex m_mutex;
  std::unordered_map<std::string, std::string> m_bodies;
  std::size_t m_bytes = 0;
  std::int64_t m_version = 0;
};

} // namespace agentd::http
