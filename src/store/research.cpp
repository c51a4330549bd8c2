#include "agentd/store/research.hpp"

#include "agentd/store/records.hpp"
#include "agentd/store/transaction.hpp"
#include "agentd/util/json.hpp"

namespace agentd::store {

std::vector<core::Search> searches(Reader& reader, const std::string& run_id) {
  return records_in<core::Search>(
      reader.database().query("SELECT record FROM searches WHERE run = ? ORDER BY id", {run_number(run_id)}));
}

void add_search(Transaction& transaction, const std::string& run_id, const core::Search& search) {
  transaction.database().execute("INSERT INTO searches (run, task, record) VALUES (?, ?, ?)",
                                 {run_number(run_id), search.task_id, dump_json(search)});
}

std::vector<core::Evidence> evidence(Reader& reader, const std::string& run_id) {
  return records_in<core::Evidence>(
      reader.database().query("SELECT record FROM evidence WHERE run = ? ORDER BY number", {run_number(run_id)}));
}

void add_evidence(Transaction& transaction, const std::string& run_id, const core::Evidence& item) {
  transaction.database().execute("INSERT OR REPLACE INTO evidence VALUES (?, ?, ?)",
                                 {run_number(run_id), number_in(item.id, 'E'), dump_json(item)});
}

} // namespace agentd::store
