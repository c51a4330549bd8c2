#pragma once

#include "agentd/store/reader.hpp"
#include "agentd/store/unwritten_runs.hpp"
#include "agentd/util/json_fwd.hpp"

namespace agentd::store {

/// One change: new state, its events, and what is to happen once they are on disk. All of it is kept, or none.
class Transaction : public Reader {
public:
  Transaction(Database& database, UnwrittenRuns& runs, std::int64_t last_seq)
      : Reader(database), m_runs(runs), m_last_seq(last_seq) {}

  void save_run(const core::Run& run);

  /// Removes all that belongs to the run.
  void delete_run(const std::string& run_id);

  void save_card(const std::string& run_id, const TaskRecord& record);
  void save_task(const std::string& run_id, core::Position position, const core::Task& task, bool ready);
  void save_attempt(const std::string& run_id, const core::Attempt& attempt);

  void save_steering(const std::string& run_id, const std::string& task_id, const core::Steering& steering);

  /// Gives a new finding its id.
  void save_finding(const std::string& run_id, core::Finding& finding);
  void save_authorship(const std::string& run_id, const std::string& task_id, const Strings& paths, core::Basis basis);
  void forget_reported_paths(const std::string& run_id, const std::string& task_id);
  void save_audit(const std::string& run_id, const core::Audit& audit);
  void save_approval(const core::Approval& approval);

  /// Gives the message its id. `position` is its task's.
  void add_message(const std::string& run_id, core::Position position, core::Message& message);

  /// Gives the note its id.
  void add_note(core::Note& note);
  void save_setting(const std::string& key, const std::string& value);

  /// Also forgets replies that are more than a day old.
  void save_reply(const std::string& key, const StoredReply& reply);

  void emit(const std::string& type, const std::string& run_id, const std::string& task_id, const Json& data);

  /// The same for data that is JSON text already.
  void emit_text(const std::string& type, const std::string& run_id, const std::string& task_id, std::string_view data);

  /// Runs on the writer's thread, before the change is acknowledged, and must not block.
  void after_commit(std::function<void()> effect) { m_effects.push_back(std::move(effect)); }

  /// For dropping whatever in memory assumed that the change would be kept.
  void on_rollback(std::function<void()> undo) { m_undos.push_back(std::move(undo)); }

private:
  friend class Store;

  UnwrittenRuns& m_runs;
  std::int64_t m_last_seq;
  std::vector<Event> m_events;
  std::vector<std::function<void()>> m_effects;
  std::vector<std::function<void()>> m_undos;
};

} // namespace agentd::store
