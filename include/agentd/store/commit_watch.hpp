#pragma once

#include "agentd/store/database.hpp"

namespace agentd::store {

/// Notices every commit to a store, by any process, from the moment that a reader could see it. For one thread.
class CommitWatch {
public:
  explicit CommitWatch(const fs::path& file) : m_database(file, Access::read_only) {}

  /// Two calls give the same number only if nothing was committed between them. It does not wait for a writer.
  std::int64_t version() { return m_database.integer("PRAGMA data_version"); }

private:
  Database m_database;
};

} // namespace agentd::store
