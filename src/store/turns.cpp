#include "agentd/store/turns.hpp"

#include "agentd/store/database.hpp"

namespace agentd::store {
namespace {

std::vector<Turn> turns_in(Rows rows) {
  std::vector<Turn> turns;
  while (rows.next()) {
    turns.push_back({fmt::format("r{}", rows.integer(0)), std::string(rows.text(1)), std::string(rows.text(2))});
  }
  return turns;
}

} // namespace

std::vector<Turn> turns_for(Reader& reader, const std::string& key) {
  return turns_in(reader.database().query("SELECT run, key, base FROM turns WHERE key = ? ORDER BY position", {key}));
}

std::vector<Turn> present_turns(Reader& reader) {
  return turns_in(reader.database().query(
      "SELECT run, key, base FROM turns WHERE position IN (SELECT min(position) FROM turns GROUP BY key)"));
}

void add_turn(Transaction& transaction, const Turn& turn) {
  transaction.database().execute("INSERT INTO turns (run, key, base) VALUES (?, ?, ?)",
                                 {run_number(turn.run_id), turn.key, turn.base});
}

void remove_turn(Transaction& transaction, const std::string& run_id) {
  transaction.database().execute("DELETE FROM turns WHERE run = ?", {run_number(run_id)});
}

} // namespace agentd::store
