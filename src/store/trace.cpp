#include "agentd/store/trace.hpp"

#include "agentd/core/json.hpp"
#include "agentd/store/records.hpp"

namespace agentd::store {

void for_each_event(Reader& reader, const std::string& run_id,
                    const std::function<void(std::int64_t, std::string_view, std::string_view)>& visit) {
  Rows rows =
      reader.database().query("SELECT seq, type, record FROM events WHERE run = ? ORDER BY seq", {run_number(run_id)});
  while (rows.next()) {
    visit(rows.integer(0), rows.text(1), rows.text(2));
  }
}

void for_each_attempt_outline(Reader& reader, const std::string& run_id,
                              const std::function<void(const core::Attempt&)>& visit) {
  Rows rows = reader.database().query(R"sql(
SELECT task, number, record ->> 'status', record ->> 'code', record ->> 'reason', record ->> 'agent', record ->> 'model',
       record ->> 'started_at', record ->> 'ended_at', record ->> 'checks', record ->> 'usage'
FROM attempts WHERE run = ? ORDER BY task, number)sql",
                                      {run_number(run_id)});
  while (rows.next()) {
    const auto text = [&](int column) { return std::string(rows.text(column)); };
    core::Attempt attempt{.task_id = text(0),
                          .number = static_cast<int>(rows.integer(1)),
                          .status = from_name<core::AttemptStatus>(rows.text(2)).value(),
                          .code = text(3),
                          .reason = text(4),
                          .agent = text(5),
                          .model = text(6),
                          .started_at = text(7),
                          .ended_at = text(8)};
    if (!rows.text(9).empty()) {
      Json::parse(rows.text(9)).get_to(attempt.checks);
    }
    if (!rows.text(10).empty()) {
      Json::parse(rows.text(10)).get_to(attempt.usage);
    }
    visit(attempt);
  }
}

Strings objects_of_attempts(Reader& reader, const std::string& run_id) {
  Rows rows = reader.database().query(R"sql(
SELECT DISTINCT value FROM attempts,
  json_each(json_extract(record, '$.start_commit', '$.start_tree', '$.commit', '$.kept_commit', '$.merged_commit'))
WHERE run = ? AND value != '')sql",
                                      {run_number(run_id)});
  Strings objects;
  while (rows.next()) {
    objects.emplace_back(rows.text(0));
  }
  return objects;
}

} // namespace agentd::store
