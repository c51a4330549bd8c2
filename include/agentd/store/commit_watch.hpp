#pragma once

#include "agentd/store/database.hpp"
#include "agentd/util/error.hpp"

#include <optional>

namespace agentd::store {

/// Notices every commit to a store, by any process, from the moment that a reader could see it. For one thread.
class CommitWatch {
public:
  explicit CommitWatch(const fs::path& file) : m_database(file, Access::read_only) {
    m_database.run_script("PRAGMA busy_timeout = 0");
  }

  /// Two calls give the same number only if nothing was committed between them. It never waits: while the store
  /// is locked against readers, or cannot be read, it gives nothing.
  std::optional<std::int64_t> version() {
    try {
      return m_database.integer("PRAGMA data_version");
    } catch (const Error&) {
      return std::nullopt;
    }
  }

private:
  Database m_database;
};

} // namespace agentd::store
