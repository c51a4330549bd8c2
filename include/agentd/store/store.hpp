#pragma once

#include "agentd/platform/files.hpp"
#include "agentd/store/transaction.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace agentd::store {

/// The SQLite store. Changes run one after another on its writer thread, and all that queued up while the disk was
/// busy share one durable commit. Readers see only what is committed.
class Store {
public:
  using Change = std::function<void(Transaction&)>;
  using Done = std::function<void(const std::exception_ptr&)>;
  using Listener = std::function<void(std::vector<Event>)>;

  explicit Store(fs::path file);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  /// Returns at once. `done` is called on the writer's thread, after the commit or with the error.
  void submit(Change change, Done done);

  /// Blocks until the change is on disk, or throws its error.
  void write(const Change& change);

  /// Runs `query` on the calling thread and returns its result.
  template <typename Query>
  auto read(Query&& query) {
    const Lease lease(*this);
    Reader reader(*lease.database);
    return std::forward<Query>(query)(reader);
  }

  /// Gets the events of each commit, in order, on the writer's thread.
  void set_listener(Listener listener);

  /// The last committed event.
  std::int64_t last_seq() const;

  /// Two calls give the same number only if nothing was committed between them. During a commit it gives nothing.
  std::optional<std::int64_t> version() const;

  /// Blocks until an event after `seq` is committed, or until the deadline or a stop.
  void wait_past(std::int64_t seq, std::chrono::steady_clock::time_point deadline, const std::stop_token& stop);

private:
  struct Pending {
    Change change;
    Done done;
    std::unique_ptr<Transaction> transaction;
    std::exception_ptr error;
  };

  /// A connection for reading, inside a transaction.
  struct Lease {
    explicit Lease(Store& owner);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    Store& store;
    std::unique_ptr<Database> database;
  };

  void write_until_stopped(const std::stop_token& stop);
  void apply(Pending& pending, std::int64_t& last_seq);
  void commit(std::vector<Pending>& batch);
  void announce(std::vector<Pending>& batch);
  static void undo(Pending& pending, const std::exception_ptr& error);

  const fs::path m_file;
  std::unique_ptr<Database> m_writer;
  UnwrittenRuns m_unwritten_runs;
  mutable std::mutex m_mutex;
  std::condition_variable_any m_change_queued;
  std::condition_variable_any m_committed;
  std::vector<Pending> m_queue;
  std::vector<std::unique_ptr<Database>> m_idle_readers;
  Listener m_listener;
  std::int64_t m_last_seq = 0;
  std::atomic<std::int64_t> m_version = 0; ///< Odd while the writer has a transaction.
  std::jthread m_thread;
};

} // namespace agentd::store
