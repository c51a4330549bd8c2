#pragma once

#include "agentd/core/approval.hpp"
#include "agentd/core/message.hpp"
#include "agentd/core/note.hpp"
#include "agentd/core/run.hpp"
#include "agentd/core/task_graph.hpp"

#include <limits>

namespace agentd::store {

class Database;

struct Event {
  std::int64_t seq = 0;
  std::string run_id;
  std::string type;
  std::string json; ///< The whole event, as it is served.
};

struct TaskRecord {
  core::Position position = 0;
  bool ready = false;
  core::Task task;
  core::Card card;
};

constexpr std::int64_t k_no_limit = -1;

struct TaskFilter {
  std::optional<core::TaskStatus> status;
  std::optional<core::Role> role;
  bool only_ready = false;
  core::Position from = 0;
  std::int64_t limit = k_no_limit;
};

/// The reply that was given to a request with an Idempotency-Key.
struct StoredReply {
  std::string fingerprint;
  std::string body;
};

struct ModelUse {
  std::string day;
  std::string agent;
  std::string model;
  std::int64_t calls = 0;
  std::int64_t failed_calls = 0;
  std::int64_t unpriced_calls = 0;
  core::Usage usage; ///< Its `partial_cost_usd` is the cost of the priced ones.
};

/// With the prefix 'F', "F12" is number 12; anything else is 0.
std::int64_t number_in(std::string_view id, char prefix);
inline std::int64_t run_number(std::string_view run_id) {
  return number_in(run_id, 'r');
}

/// Above every run's number.
constexpr std::int64_t k_newest = std::numeric_limits<std::int64_t>::max();

/// Queries on one consistent view of the store. Each uses an index, so its cost follows what it returns.
class Reader {
public:
  explicit Reader(Database& database) : m_database(database) {}

  std::optional<core::Run> find_run(const std::string& id);

  /// Throws `unknown_run`.
  core::Run run(const std::string& id);

  bool has_run(const std::string& id);
  bool is_chat(const std::string& run_id);

  /// Newest first, from below the number `before`.
  std::vector<core::Run> runs(std::int64_t before, std::int64_t limit, std::optional<core::RunStatus> status = {},
                              std::optional<core::RunKind> kind = {});

  std::optional<TaskRecord> find_task(const std::string& run_id, const std::string& id);

  /// Throws `unknown_run` or `unknown_task`.
  TaskRecord task(const std::string& run_id, const std::string& id);
  std::vector<TaskRecord> tasks(const std::string& run_id, const TaskFilter& filter = {});
  std::int64_t task_count(const std::string& run_id);

  /// Every task without its card, in order.
  std::vector<core::Task> task_states(const std::string& run_id);
  core::TaskGraph task_graph(const std::string& run_id);

  /// Oldest first.
  std::vector<core::Attempt> attempts(const std::string& run_id, const std::string& task_id);

  /// Throws `unknown_attempt`.
  core::Attempt attempt(const std::string& run_id, const std::string& task_id, int number);

  core::Steering steering(const std::string& run_id, const std::string& task_id);

  /// Oldest first, from above the number `after`.
  std::vector<core::Finding> findings(const std::string& run_id, std::int64_t after = 0,
                                      std::int64_t limit = k_no_limit);

  /// Throws `unknown_finding`.
  core::Finding finding(const std::string& run_id, const std::string& id);

  /// The Workers that changed a path, the latest first.
  Strings authors_of(const std::string& run_id, const std::string& path);

  /// The paths that a task changed: all that it or agentd named, or only those that agentd saw it change.
  Strings paths_by(const std::string& run_id, const std::string& task_id, bool only_observed = false);

  /// The last audit of a checkout run.
  std::optional<core::Audit> audit(const std::string& run_id);

  /// Oldest first.
  std::vector<core::Approval> approvals(const std::string& run_id);

  /// Those of every run that has not ended.
  std::vector<core::Approval> pending_approvals();

  /// Newest first, from below the id `before`.
  std::vector<core::Note> notes(std::int64_t before, std::int64_t limit);

  /// Those of the tasks from `first` to `last`, by task and then by age.
  std::vector<core::Message> history(const std::string& run_id, core::Position first, core::Position last);

  /// By age, from above the id `after`. With an empty `task_id`, every task's.
  std::vector<core::Message> messages(const std::string& run_id, const std::string& task_id, std::int64_t after,
                                      std::int64_t limit);

  /// What the built-in agent's calls have used since a day, by day, agent and model.
  std::vector<ModelUse> model_use(const std::string& since);

  /// With an empty `run_id`, those of every run.
  std::vector<Event> events(std::int64_t after, const std::string& run_id, std::int64_t limit);
  std::int64_t last_seq();

  /// "" if it was never set.
  std::string setting(const std::string& key);
  std::optional<StoredReply> reply(const std::string& key);

  /// For the store's other files, each of which has the queries of one feature.
  Database& database() { return m_database; }

private:
  Database& m_database;
};

} // namespace agentd::store
