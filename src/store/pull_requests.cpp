#include "agentd/store/pull_requests.hpp"

#include "agentd/store/records.hpp"

namespace agentd::store {

void save_pull_request(Transaction& transaction, const std::string& run_id, const std::string& task_id,
                       const Json& record) {
  transaction.database().execute("INSERT OR REPLACE INTO pull_requests VALUES (?, ?, ?)",
                                 {run_number(run_id), task_id, dump_json(record)});
}

void forget_pull_requests(Transaction& transaction, const std::string& run_id) {
  transaction.database().execute("DELETE FROM pull_requests WHERE run = ?", {run_number(run_id)});
}

std::vector<Json> pull_requests_of(Reader& reader, const std::string& run_id) {
  return records_in<Json>(
      reader.database().query("SELECT record FROM pull_requests WHERE run = ? ORDER BY task", {run_number(run_id)}));
}

} // namespace agentd::store
