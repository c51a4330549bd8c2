#pragma once

#include "agentd/core/evidence.hpp"

namespace agentd::store {

class Reader;
class Transaction;

/// In the order in which they ended.
std::vector<core::Search> searches(Reader& reader, const std::string& run_id);
void add_search(Transaction& transaction, const std::string& run_id, const core::Search& search);

/// By id.
std::vector<core::Evidence> evidence(Reader& reader, const std::string& run_id);
void add_evidence(Transaction& transaction, const std::string& run_id, const core::Evidence& item);

} // namespace agentd::store
