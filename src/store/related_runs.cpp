#include "agentd/store/related_runs.hpp"

#include "agentd/store/database.hpp"

// Each query repeats the condition of its partial index, or SQLite would not use that.
namespace agentd::store {
namespace {

std::vector<core::Run> numbered_runs(Reader& reader, Rows rows) {
  std::vector<core::Run> runs;
  while (rows.next()) {
    runs.push_back(reader.run(fmt::format("r{}", rows.integer(0))));
  }
  return runs;
}

} // namespace

std::vector<core::Run> runs_of_studio(Reader& reader, const std::string& studio, std::int64_t before,
                                      std::int64_t limit) {
  return numbered_runs(reader, reader.database().query(R"sql(
SELECT number FROM runs WHERE record ->> 'studio' = ? AND record ->> 'studio' != '' AND number < ?
ORDER BY number DESC LIMIT ?)sql",
                                                       {studio, before, limit}));
}

std::int64_t count_runs_of_studio(Reader& reader, const std::string& studio) {
  return reader.database().integer(
      "SELECT count(*) FROM runs WHERE record ->> 'studio' = ? AND record ->> 'studio' != ''", {studio});
}

std::string unfinished_run_of_studio(Reader& reader, const std::string& studio) {
  const std::int64_t number = reader.database().integer(
      "SELECT number FROM runs WHERE status IN ('running', 'waiting') AND record ->> 'studio' = ?", {studio});
  return number == 0 ? "" : fmt::format("r{}", number);
}

std::vector<core::Run> threads_of(Reader& reader, const std::string& run_id, std::int64_t before, std::int64_t limit) {
  return numbered_runs(reader, reader.database().query(R"sql(
SELECT number FROM runs INDEXED BY runs_by_parent
WHERE record ->> 'parent' = ? AND record ->> 'parent' != '' AND kind = 'thread' AND number < ?
  AND record ->> 'replay' IS NULL
ORDER BY number DESC LIMIT ?)sql",
                                                       {run_id, before, limit}));
}

} // namespace agentd::store
