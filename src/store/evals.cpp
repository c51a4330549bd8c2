#include "agentd/store/evals.hpp"

#include "agentd/core/json.hpp"
#include "agentd/store/records.hpp"
#include "agentd/store/transaction.hpp"
#include "agentd/util/error.hpp"

namespace agentd::store {
namespace {

constexpr const char* k_last_eval_setting = "last_eval";

std::int64_t eval_number(std::string_view id) {
  return number_in(id, 'e');
}

} // namespace

std::string take_eval_id(Transaction& transaction) {
  std::string id = fmt::format("e{}", eval_number(transaction.setting(k_last_eval_setting)) + 1);
  transaction.save_setting(k_last_eval_setting, id);
  return id;
}

void save_eval(Transaction& transaction, const Json& record) {
  transaction.database().execute("INSERT OR REPLACE INTO evals VALUES (?, ?)",
                                 {eval_number(text_member(record, "id")), dump_json(record)});
}

void delete_eval(Transaction& transaction, const std::string& id) {
  transaction.database().execute("DELETE FROM evals WHERE number = ?", {eval_number(id)});
  transaction.emit("eval.deleted", "", "", {{"eval", id}}); // Being the newest, it keeps `seq` from going back.
  transaction.database().execute("DELETE FROM events WHERE run = 0 AND type IN ('eval.started', 'eval.progressed', "
                                 "'eval.ended') AND record ->> '$.data.eval' = ?",
                                 {id});
}

Json eval_named(Reader& reader, const std::string& id) {
  auto found =
      records_in<Json>(reader.database().query("SELECT record FROM evals WHERE number = ?", {eval_number(lower(id))}));
  if (found.empty()) {
    throw not_found("unknown_eval",
                    fmt::format(R"(there is no evaluation "{}"; `agentd evals` lists them)", head(id, 80)));
  }
  return std::move(found.front());
}

std::vector<Json> eval_summaries(Reader& reader, std::int64_t before, std::int64_t limit) {
  return records_in<Json>(reader.database().query(
      "SELECT json_remove(record, '$.cases') FROM evals WHERE number < ? ORDER BY number DESC LIMIT ?",
      {before, limit}));
}

Strings running_evals(Reader& reader) {
  return records_in<std::string>(
      reader.database().query("SELECT record -> 'id' FROM evals WHERE record ->> 'status' = 'running'"));
}

std::vector<core::Run> runs_by_origin(Reader& reader, const RunFilter& filter, std::int64_t before,
                                      std::int64_t limit) {
  const std::string status = filter.status ? name_of(*filter.status) : "";
  const std::string kind = filter.kind ? name_of(*filter.kind) : "";
  const std::int64_t scheduled = filter.scheduled ? static_cast<std::int64_t>(*filter.scheduled) : -1;
  // Each form leads SQLite to an index.
  static const auto query = [](const char* indexed) {
    return fmt::format("SELECT record FROM runs WHERE {} AND number < ?3 AND ifnull(record ->> 'eval', '') = ?4 AND "
                       "?5 IN (-1, ifnull(record ->> 'schedule', '') != '') ORDER BY number DESC LIMIT ?6",
                       indexed);
  };
  static const std::string by_status = query("status = ?1 AND ?2 IN ('', kind)");
  static const std::string by_kind = query("kind = ?2");
  static const std::string by_number = query("true");
  const std::string& sql = filter.status ? by_status : filter.kind ? by_kind : by_number;
  return records_in<core::Run>(
      reader.database().query(sql.c_str(), {status, kind, before, filter.eval, scheduled, limit}));
}

} // namespace agentd::store
