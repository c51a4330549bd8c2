#include "agentd/store/reader.hpp"

#include "agentd/core/json.hpp"
#include "agentd/store/records.hpp"
#include "agentd/util/json.hpp"

#include <charconv>

namespace agentd::store {
namespace {

constexpr const char* k_task_states = "SELECT record FROM tasks WHERE run = ? ORDER BY position";

template <typename Record>
std::optional<Record> decode_one(Rows rows) {
  return rows.next() ? std::optional(decode<Record>(rows.text(0))) : std::nullopt;
}

Strings first_column(Rows rows) {
  Strings texts;
  while (rows.next()) {
    texts.emplace_back(rows.text(0));
  }
  return texts;
}

TaskRecord decode_task(const Rows& row) {
  return {static_cast<core::Position>(row.integer(0)), row.integer(1) != 0, decode<core::Task>(row.text(2)),
          decode<core::Card>(row.text(3))};
}

// Every variant takes the same values; they differ in the index that they walk.
#define AGENTD_TASK_QUERY(index, condition)                                                                            \
  "SELECT position, ready, record, card FROM tasks INDEXED BY " index " WHERE run = ?1 AND position >= ?2 " condition  \
  " AND ?3 IN ('', status) AND ?4 IN ('', role) ORDER BY position LIMIT ?5"

const char* task_query(const TaskFilter& filter) {
  if (filter.only_ready) {
    return AGENTD_TASK_QUERY("tasks_ready", "AND ready");
  }
  if (filter.status) {
    return AGENTD_TASK_QUERY("tasks_by_status", "AND status = ?3");
  }
  return filter.role ? AGENTD_TASK_QUERY("tasks_by_role", "AND role = ?4") : AGENTD_TASK_QUERY("tasks_in_order", "");
}

} // namespace

std::int64_t number_in(std::string_view id, char prefix) {
  std::int64_t number = 0;
  std::from_chars(id.begin() + (id.empty() ? 0 : 1), id.end(), number);
  return fmt::format("{}{}", prefix, number) == id ? number : 0;
}

std::optional<core::Run> Reader::find_run(const std::string& id) {
  return decode_one<core::Run>(m_database.query("SELECT record FROM runs WHERE number = ?", {run_number(id)}));
}

core::Run Reader::run(const std::string& id) {
  if (auto run = find_run(id)) {
    return std::move(*run);
  }
  throw not_found("unknown_run", fmt::format("there is no run \"{}\"", head(id, 80)));
}

bool Reader::has_run(const std::string& id) {
  return m_database.integer("SELECT 1 FROM runs WHERE number = ?", {run_number(id)}) != 0;
}

bool Reader::is_chat(const std::string& run_id) {
  return m_database.integer("SELECT kind = 'chat' FROM runs WHERE number = ?", {run_number(run_id)}) != 0;
}

std::vector<core::Run> Reader::runs(std::int64_t before, std::int64_t limit, std::optional<core::RunStatus> status,
                                    std::optional<core::RunKind> kind) {
  const std::string status_name = status ? name_of(*status) : "";
  const std::string kind_name = kind ? name_of(*kind) : "";
  const char* query = status ? "SELECT record FROM runs WHERE status = ?1 AND ?2 IN ('', kind) AND number < ?3 ORDER "
                               "BY number DESC LIMIT ?4"
                      : kind ? "SELECT record FROM runs WHERE kind = ?2 AND number < ?3 ORDER BY number DESC LIMIT ?4"
                             : "SELECT record FROM runs WHERE number < ?3 ORDER BY number DESC LIMIT ?4";
  return records_in<core::Run>(m_database.query(query, {status_name, kind_name, before, limit}));
}

std::optional<TaskRecord> Reader::find_task(const std::string& run_id, const std::string& id) {
  Rows rows = m_database.query("SELECT position, ready, record, card FROM tasks WHERE run = ? AND id = ?",
                               {run_number(run_id), id});
  return rows.next() ? std::optional(decode_task(rows)) : std::nullopt;
}

TaskRecord Reader::task(const std::string& run_id, const std::string& id) {
  if (auto record = find_task(run_id, id)) {
    return std::move(*record);
  }
  const Strings ids = first_column(m_database.query(
      "SELECT id FROM tasks WHERE run = ? ORDER BY position DESC LIMIT 1000", {run_number(run(run_id).id)}));
  throw not_found("unknown_task", fmt::format("{}: {}", run_id, unknown_name("task", id, ids)));
}

std::vector<TaskRecord> Reader::tasks(const std::string& run_id, const TaskFilter& filter) {
  const std::string status = filter.status ? name_of(*filter.status) : "";
  const std::string role = filter.role ? name_of(*filter.role) : "";
  Rows rows = m_database.query(task_query(filter), {run_number(run_id), filter.from, status, role, filter.limit});
  std::vector<TaskRecord> records;
  records.reserve(std::max<std::int64_t>(filter.limit, 0));
  while (rows.next()) {
    records.push_back(decode_task(rows));
  }
  return records;
}

std::int64_t Reader::task_count(const std::string& run_id) {
  return m_database.integer("SELECT max(position) + 1 FROM tasks WHERE run = ?", {run_number(run_id)});
}

std::vector<core::Task> Reader::task_states(const std::string& run_id) {
  return records_in<core::Task>(m_database.query(k_task_states, {run_number(run_id)}));
}

core::TaskGraph Reader::task_graph(const std::string& run_id) {
  Rows rows = m_database.query(k_task_states, {run_number(run_id)});
  core::TaskGraph graph;
  graph.add_each([&] { return rows.next() ? std::optional(decode<core::Task>(rows.text(0))) : std::nullopt; });
  graph.take_changes();
  return graph;
}

std::vector<core::Attempt> Reader::attempts(const std::string& run_id, const std::string& task_id) {
  return records_in<core::Attempt>(m_database.query(
      "SELECT record FROM attempts WHERE run = ? AND task = ? ORDER BY number", {run_number(run_id), task_id}));
}

core::Attempt Reader::attempt(const std::string& run_id, const std::string& task_id, int number) {
  if (auto attempt = decode_one<core::Attempt>(
          m_database.query("SELECT record FROM attempts WHERE run = ? AND task = ? AND number = ?",
                           {run_number(run_id), task_id, number}))) {
    return std::move(*attempt);
  }
  throw not_found("unknown_attempt", number == 0 ? fmt::format("{} has not been attempted yet", task_id)
                                                 : fmt::format("{} has no attempt {}", task_id, number));
}

std::vector<core::Finding> Reader::findings(const std::string& run_id, std::int64_t after, std::int64_t limit) {
  return records_in<core::Finding>(
      m_database.query("SELECT record FROM findings WHERE run = ? AND number > ? ORDER BY number LIMIT ?",
                       {run_number(run_id), after, limit}));
}

core::Finding Reader::finding(const std::string& run_id, const std::string& id) {
  if (auto finding = decode_one<core::Finding>(m_database.query(
          "SELECT record FROM findings WHERE run = ? AND number = ?", {run_number(run_id), number_in(id, 'F')}))) {
    return std::move(*finding);
  }
  throw not_found("unknown_finding", fmt::format("{} has no finding \"{}\"; ids look like F1", run_id, head(id, 80)));
}

Strings Reader::authors_of(const std::string& run_id, const std::string& path) {
  return first_column(m_database.query("SELECT task FROM authorship WHERE run = ? AND path = ? ORDER BY rowid DESC",
                                       {run_number(run_id), path}));
}

Strings Reader::paths_by(const std::string& run_id, const std::string& task_id, bool only_observed) {
  return first_column(m_database.query(
      "SELECT path FROM authorship WHERE run = ? AND task = ? AND (basis = 'observed' OR NOT ?) ORDER BY path",
      {run_number(run_id), task_id, only_observed ? 1 : 0}));
}

core::Steering Reader::steering(const std::string& run_id, const std::string& task_id) {
  return decode_one<core::Steering>(
             m_database.query("SELECT record FROM steering WHERE run = ? AND task = ?", {run_number(run_id), task_id}))
      .value_or(core::Steering());
}

std::optional<core::Audit> Reader::audit(const std::string& run_id) {
  return decode_one<core::Audit>(m_database.query("SELECT record FROM audits WHERE run = ?", {run_number(run_id)}));
}

std::vector<core::Approval> Reader::approvals(const std::string& run_id) {
  return records_in<core::Approval>(
      m_database.query("SELECT record FROM approvals WHERE run = ? ORDER BY rowid", {run_number(run_id)}));
}

std::vector<core::Approval> Reader::pending_approvals() {
  return records_in<core::Approval>(m_database.query(
      "SELECT approvals.record FROM approvals JOIN runs ON runs.number = approvals.run "
      "WHERE approvals.status = 'pending' AND runs.status IN ('running', 'waiting') ORDER BY approvals.rowid"));
}

std::vector<core::Note> Reader::notes(std::int64_t before, std::int64_t limit) {
  return records_in<core::Note>(
      m_database.query("SELECT record FROM notes WHERE id < ? ORDER BY id DESC LIMIT ?", {before, limit}));
}

std::vector<core::Message> Reader::history(const std::string& run_id, core::Position first, core::Position last) {
  return records_in<core::Message>(
      m_database.query("SELECT record FROM messages WHERE run = ? AND position BETWEEN ? AND ? ORDER BY position, id",
                       {run_number(run_id), first, last}));
}

std::vector<core::Message> Reader::messages(const std::string& run_id, const std::string& task_id, std::int64_t after,
                                            std::int64_t limit) {
  const char* query = task_id.empty() ? "SELECT record FROM messages WHERE run = ?1 AND id > ?3 ORDER BY id LIMIT ?4"
                                      : "SELECT record FROM messages WHERE run = ?1 AND position = (SELECT position "
                                        "FROM tasks WHERE run = ?1 AND id = ?2) AND id > ?3 ORDER BY id LIMIT ?4";
  return records_in<core::Message>(m_database.query(query, {run_number(run_id), task_id, after, limit}));
}

std::vector<ModelUse> Reader::model_use(const std::string& since) {
  // The cost is summed in billionths, as rows give only integers and texts.
  Rows rows = m_database.query(R"sql(
SELECT substr(record ->> 'time', 1, 10), record ->> '$.data.agent', record ->> '$.data.model', count(*),
  sum(record ->> '$.data.code' != ''), sum(record ->> '$.data.usage.cost_usd' IS NULL),
  sum(record ->> '$.data.usage.input_tokens'), sum(record ->> '$.data.usage.cached_input_tokens'),
  sum(record ->> '$.data.usage.output_tokens'),
  round(1e9 * sum(coalesce(record ->> '$.data.usage.cost_usd', record ->> '$.data.usage.partial_cost_usd')))
FROM events WHERE type = 'model.called' AND record ->> 'time' >= ? AND record ->> '$.data.replayed' IS NULL
GROUP BY 1, 2, 3)sql",
                               {since});
  std::vector<ModelUse> uses;
  while (rows.next()) {
    uses.push_back({std::string(rows.text(0)),
                    std::string(rows.text(1)),
                    std::string(rows.text(2)),
                    rows.integer(3),
                    rows.integer(4),
                    rows.integer(5),
                    {rows.integer(6), rows.integer(7), rows.integer(8), std::nullopt,
                     static_cast<double>(rows.integer(9)) / 1e9}});
  }
  return uses;
}

std::vector<Event> Reader::events(std::int64_t after, const std::string& run_id, std::int64_t limit) {
  Rows rows = m_database.query(
      run_id.empty() ? "SELECT seq, run, type, record FROM events WHERE seq > ?1 ORDER BY seq LIMIT ?3"
                     : "SELECT seq, run, type, record FROM events WHERE seq > ?1 AND run = ?2 ORDER BY seq LIMIT ?3",
      {after, run_number(run_id), limit});
  std::vector<Event> events;
  while (rows.next()) {
    events.push_back({rows.integer(0), rows.integer(1) == 0 ? "" : fmt::format("r{}", rows.integer(1)),
                      std::string(rows.text(2)), std::string(rows.text(3))});
  }
  return events;
}

std::int64_t Reader::last_seq() {
  return m_database.integer("SELECT max(seq) FROM events");
}

std::string Reader::setting(const std::string& key) {
  return join(first_column(m_database.query("SELECT value FROM settings WHERE key = ?", {key})));
}

std::optional<StoredReply> Reader::reply(const std::string& key) {
  Rows rows = m_database.query("SELECT fingerprint, body FROM replies WHERE key = ?", {key});
  return rows.next() ? std::optional(StoredReply{std::string(rows.text(0)), std::string(rows.text(1))}) : std::nullopt;
}

} // namespace agentd::store
