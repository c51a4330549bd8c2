#include "agentd/store/unwritten_runs.hpp"

#include "agentd/core/stored_text.hpp"
#include "agentd/store/database.hpp"
#include "agentd/store/reader.hpp"

#include <utility>

namespace agentd::store {

void UnwrittenRuns::keep(const core::Run& run) {
  m_runs[run.id] = std::make_shared<const core::Run>(run);
}

void UnwrittenRuns::forget(const std::string& run_id) {
  m_runs.erase(run_id);
}

void UnwrittenRuns::write(Database& database) {
  // Emptied first, as the update may itself count as a read.
  auto runs = std::exchange(m_runs, {});
  try {
    for (const auto& [id, run] : runs) {
      database.execute("UPDATE runs SET record = ? WHERE number = ?", {core::to_text(*run), run_number(id)});
    }
  } catch (const std::exception&) {
    m_runs = std::move(runs);
    throw;
  }
}

} // namespace agentd::store
