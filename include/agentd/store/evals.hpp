#pragma once

#include "agentd/core/run.hpp"
#include "agentd/util/json_fwd.hpp"

namespace agentd::store {

class Reader;
class Transaction;

/// An id that no evaluation has had.
std::string take_eval_id(Transaction& transaction);

void save_eval(Transaction& transaction, const Json& record);

/// Its runs are deleted apart.
void delete_eval(Transaction& transaction, const std::string& id);

/// Throws `unknown_eval`.
Json eval_named(Reader& reader, const std::string& id);

/// Without their cases, newest first, from below the number `before`.
std::vector<Json> eval_summaries(Reader& reader, std::int64_t before, std::int64_t limit);

Strings running_evals(Reader& reader);

struct RunFilter {
  std::optional<core::RunStatus> status;
  std::optional<core::RunKind> kind;
  std::optional<bool> scheduled;
  std::string eval; ///< "": the runs that belong to no evaluation.
};

/// Newest first, from below the number `before`.
std::vector<core::Run> runs_by_origin(Reader& reader, const RunFilter& filter, std::int64_t before, std::int64_t limit);

} // namespace agentd::store
