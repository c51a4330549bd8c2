#pragma once

#include "agentd/store/transaction.hpp"

namespace agentd::store {

/// `task_id` is "" for the one of a whole run.
void save_pull_request(Transaction& transaction, const std::string& run_id, const std::string& task_id,
                       const Json& record);
void forget_pull_requests(Transaction& transaction, const std::string& run_id);

/// By task.
std::vector<Json> pull_requests_of(Reader& reader, const std::string& run_id);

} // namespace agentd::store
