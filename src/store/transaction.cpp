#include "agentd/store/transaction.hpp"

#include "agentd/core/stored_text.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/store/database.hpp"
#include "agentd/util/json.hpp"
#include "agentd/util/json_text.hpp"

namespace agentd::store {
namespace {

constexpr long k_reply_life_seconds = 24L * 60 * 60;

void append_text_or_null(std::string& out, std::string_view text) {
  if (text.empty()) {
    out += "null";
  } else {
    append_json_string(out, text);
  }
}

} // namespace

void Transaction::save_run(const core::Run& run) {
  const std::int64_t number = run_number(run.id);
  const std::string status = name_of(run.status);
  // Setting a column writes its index, even if the value is the same.
  if (database().integer("SELECT status = ? FROM runs WHERE number = ?", {status, number}) != 0) {
    m_runs.keep(run);
  } else {
    m_runs.forget(run.id);
    database().execute("INSERT INTO runs VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET status = ?2, record = ?3",
                       {number, status, core::to_text(run), name_of(run.kind)});
  }
}

void Transaction::delete_run(const std::string& run_id) {
  m_runs.forget(run_id);
  for (const char* sql :
       {"DELETE FROM runs WHERE number = ?", "DELETE FROM tasks WHERE run = ?", "DELETE FROM attempts WHERE run = ?",
        "DELETE FROM findings WHERE run = ?", "DELETE FROM authorship WHERE run = ?",
        "DELETE FROM audits WHERE run = ?", "DELETE FROM approvals WHERE run = ?", "DELETE FROM steering WHERE run = ?",
        "DELETE FROM messages WHERE run = ?", "DELETE FROM searches WHERE run = ?",
        "DELETE FROM evidence WHERE run = ?", "DELETE FROM pull_requests WHERE run = ?",
        "DELETE FROM events WHERE run = ?"}) {
    database().execute(sql, {run_number(run_id)});
  }
  emit("run.deleted", run_id, "", Json::object()); // Being the newest, it also keeps `seq` from going back.
}

void Transaction::save_card(const std::string& run_id, const TaskRecord& record) {
  const core::Task& task = record.task;
  database().execute("INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                     {run_number(run_id), record.position, task.id, name_of(task.role), name_of(task.status),
                      record.ready ? 1 : 0, core::to_text(task), core::to_text(record.card)});
}

void Transaction::save_task(const std::string& run_id, core::Position position, const core::Task& task, bool ready) {
  database().execute("UPDATE tasks SET status = ?, ready = ?, record = ? WHERE run = ? AND position = ?",
                     {name_of(task.status), ready ? 1 : 0, core::to_text(task), run_number(run_id), position});
}

void Transaction::save_attempt(const std::string& run_id, const core::Attempt& attempt) {
  // An attempt that has ended is evidence: the condition keeps any later write from altering it.
  if (database().integer("INSERT INTO attempts VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET record = ?4 "
                         "WHERE record ->> 'status' = 'running' RETURNING 1",
                         {run_number(run_id), attempt.task_id, attempt.number, dump_json(attempt)}) == 0) {
    throw conflict("attempt_ended", fmt::format("attempt {} of {} has ended", attempt.number, attempt.task_id));
  }
}

void Transaction::save_steering(const std::string& run_id, const std::string& task_id, const core::Steering& steering) {
  database().execute("INSERT OR REPLACE INTO steering VALUES (?, ?, ?)",
                     {run_number(run_id), task_id, dump_json(steering)});
}

void Transaction::save_finding(const std::string& run_id, core::Finding& finding) {
  const std::int64_t run = run_number(run_id);
  if (finding.id.empty()) {
    finding.id = fmt::format("F{}", database().integer("SELECT max(number) FROM findings WHERE run = ?", {run}) + 1);
  }
  database().execute("INSERT OR REPLACE INTO findings VALUES (?, ?, ?)",
                     {run, number_in(finding.id, 'F'), dump_json(finding)});
}

void Transaction::save_authorship(const std::string& run_id, const std::string& task_id, const Strings& paths,
                                  core::Basis basis) {
  for (const std::string& path : paths) {
    database().execute("INSERT OR REPLACE INTO authorship VALUES (?, ?, ?, ?)",
                       {run_number(run_id), path, task_id, name_of(basis)});
  }
}

void Transaction::forget_reported_paths(const std::string& run_id, const std::string& task_id) {
  database().execute("DELETE FROM authorship WHERE run = ? AND task = ? AND basis = 'reported'",
                     {run_number(run_id), task_id});
}

void Transaction::save_audit(const std::string& run_id, const core::Audit& audit) {
  database().execute("INSERT OR REPLACE INTO audits VALUES (?, ?)", {run_number(run_id), dump_json(audit)});
}

void Transaction::save_approval(const core::Approval& approval) {
  database().execute("INSERT INTO approvals VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET status = ?3, record = ?4",
                     {run_number(approval.run_id), approval.id, name_of(approval.status), dump_json(approval)});
}

void Transaction::add_message(const std::string& run_id, core::Position position, core::Message& message) {
  message.id = database().integer("SELECT max(id) FROM messages") + 1;
  database().execute("INSERT INTO messages VALUES (?, ?, ?, ?)",
                     {message.id, run_number(run_id), position, core::to_text(message)});
}

void Transaction::add_note(core::Note& note) {
  note.id = database().integer("SELECT max(id) FROM notes") + 1;
  database().execute("INSERT INTO notes VALUES (?, ?)", {note.id, dump_json(note)});
}

void Transaction::save_setting(const std::string& key, const std::string& value) {
  database().execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", {key, value});
}

void Transaction::save_reply(const std::string& key, const StoredReply& reply) {
  database().execute("DELETE FROM replies WHERE created_at < ?", {platform::timestamp_before(k_reply_life_seconds)});
  database().execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)",
                     {key, reply.fingerprint, reply.body, platform::timestamp()});
}

void Transaction::emit(const std::string& type, const std::string& run_id, const std::string& task_id,
                       const Json& data) {
  emit_text(type, run_id, task_id, dump_json(data));
}

void Transaction::emit_text(const std::string& type, const std::string& run_id, const std::string& task_id,
                            std::string_view data) {
  constexpr std::size_t k_usual_envelope_bytes = 200;
  std::string record;
  record.reserve(data.size() + k_usual_envelope_bytes);
  append_text_or_null(record.append(R"({"data":)").append(data).append(R"(,"run":)"), run_id);
  append_text_or_null(record.append(R"(,"seq":)").append(std::to_string(++m_last_seq)).append(R"(,"task":)"), task_id);
  append_json_string(record.append(R"(,"time":)"), platform::timestamp());
  append_json_string(record.append(R"(,"type":)"), type);
  const Event& event = m_events.emplace_back(Event{m_last_seq, run_id, type, std::move(record += '}')});
  database().execute("INSERT INTO events VALUES (?, ?, ?, ?)", {event.seq, run_number(run_id), type, event.json});
}

} // namespace agentd::store
