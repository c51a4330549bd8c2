#pragma once

#include "agentd/core/run.hpp"

#include <map>
#include <memory>

namespace agentd::store {

class Database;

/// Nearly every change alters its run's record, which is large. So the record is written once for all the changes that
/// share a commit: just before the commit, or before a statement reads it.
class UnwrittenRuns {
public:
  /// For a run that has a row already.
  void keep(const core::Run& run);
  void forget(const std::string& run_id);
  void write(Database& database);

private:
  std::map<std::string, std::shared_ptr<const core::Run>> m_runs; ///< Shared, as each savepoint takes a copy.
};

} // namespace agentd::store
