#include "agentd/store/copies.hpp"

#include "agentd/store/database.hpp"

namespace agentd::store {

void copy_store(const fs::path& file, const fs::path& copy) {
  Database(file, Access::read_only).execute("VACUUM INTO ?", {copy.native()});
}

void check_store(const fs::path& file) {
  Database database(file, Access::read_only);
  if (Rows rows = database.query("PRAGMA integrity_check(1)"); !rows.next() || rows.text(0) != "ok") {
    throw Error(ErrorKind::unavailable, "store_error", "the store is damaged");
  }
}

Occupancy occupancy_of(const fs::path& file) {
  Occupancy found{.is_empty = !fs::exists(file)};
  if (found.is_empty) {
    return found;
  }
  try {
    Database database(file, Access::read_only);
    for (Rows rows = database.query("SELECT number FROM runs WHERE status = 'running' OR "
                                    "(status = 'waiting' AND record ->> '$.counts.running' > 0)");
         rows.next();) {
      found.running.push_back("r" + std::to_string(rows.integer(0)));
    }
    found.is_empty =
        database.integer("SELECT 1 FROM runs UNION ALL SELECT 1 FROM schedules UNION ALL SELECT 1 FROM studios "
                         "UNION ALL SELECT 1 FROM notes UNION ALL SELECT 1 FROM evals") == 0;
  } catch (const Error&) {
    found.is_empty = false;
  }
  return found;
}

} // namespace agentd::store
