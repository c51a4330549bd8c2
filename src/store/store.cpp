#include "agentd/store/store.hpp"

#include "agentd/store/schema.hpp"
#include "agentd/util/log.hpp"

#include <algorithm>
#include <future>

namespace agentd::store {
namespace {

constexpr std::size_t k_most_idle_readers = 4;

void call_logged(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    log::error(error.what());
  }
}

} // namespace

Store::Store(fs::path file)
    : m_file(std::move(file)), m_writer(open_and_migrate(m_file)), m_last_seq(Reader(*m_writer).last_seq()),
      m_thread([this](const std::stop_token& stop) { write_until_stopped(stop); }) {}

Store::~Store() = default;

void Store::submit(Change change, Done done) {
  {
    const std::lock_guard lock(m_mutex);
    m_queue.push_back({std::move(change), std::move(done)});
  }
  m_change_queued.notify_one();
}

void Store::write(const Change& change) {
  auto outcome = std::make_shared<std::promise<std::exception_ptr>>();
  submit(change, [outcome](const std::exception_ptr& error) { outcome->set_value(error); });
  if (const std::exception_ptr error = outcome->get_future().get()) {
    std::rethrow_exception(error);
  }
}

void Store::set_listener(Listener listener) {
  const std::lock_guard lock(m_mutex);
  m_listener = std::move(listener);
}

std::int64_t Store::last_seq() const {
  const std::lock_guard lock(m_mutex);
  return m_last_seq;
}

std::optional<std::int64_t> Store::version() const {
  const std::int64_t version = m_version;
  return version % 2 == 0 ? std::optional(version) : std::nullopt;
}

void Store::wait_past(std::int64_t seq, std::chrono::steady_clock::time_point deadline, const std::stop_token& stop) {
  std::unique_lock lock(m_mutex);
  m_committed.wait_until(lock, stop, deadline, [&] { return m_last_seq > seq; });
}

Store::Lease::Lease(Store& owner) : store(owner) {
  {
    const std::lock_guard lock(store.m_mutex);
    if (!store.m_idle_readers.empty()) {
      database = std::move(store.m_idle_readers.back());
      store.m_idle_readers.pop_back();
    }
  }
  if (!database) {
    database = std::make_unique<Database>(store.m_file, Access::read_only);
    database->run_script("PRAGMA cache_size = -512");
  }
  database->execute("BEGIN");
}

Store::Lease::~Lease() {
  call_logged([&] {
    database->execute("ROLLBACK");
    const std::lock_guard lock(store.m_mutex);
    if (store.m_idle_readers.size() < k_most_idle_readers) {
      store.m_idle_readers.push_back(std::move(database));
    }
  });
}

void Store::write_until_stopped(const std::stop_token& stop) {
  m_writer->before_reading("runs", "record", [this] { m_unwritten_runs.write(*m_writer); });
  for (;;) {
    std::vector<Pending> batch;
    {
      std::unique_lock lock(m_mutex);
      if (!m_change_queued.wait(lock, stop, [&] { return !m_queue.empty(); })) {
        return;
      }
      batch.swap(m_queue);
    }
    ++m_version;
    commit(batch);
    ++m_version;
    announce(batch);
  }
}

void Store::undo(Pending& pending, const std::exception_ptr& error) {
  pending.error = error;
  if (const auto transaction = std::move(pending.transaction)) {
    for (const auto& action : transaction->m_undos) {
      action();
    }
  }
}

/// A change that throws is undone alone, and the rest of its batch goes on.
void Store::apply(Pending& pending, std::int64_t& last_seq) {
  m_writer->execute("SAVEPOINT change");
  const UnwrittenRuns at_savepoint = m_unwritten_runs;
  pending.transaction = std::make_unique<Transaction>(*m_writer, m_unwritten_runs, last_seq);
  try {
    pending.change(*pending.transaction);
    last_seq = pending.transaction->m_last_seq;
  } catch (const std::exception&) {
    if (!m_writer->in_transaction()) {
      throw; // SQLite gave up the whole transaction, as on a full disk.
    }
    undo(pending, std::current_exception());
    m_writer->execute("ROLLBACK TO change");
    m_unwritten_runs = at_savepoint;
  }
  m_writer->execute("RELEASE change");
}

void Store::commit(std::vector<Pending>& batch) {
  try {
    std::int64_t last_seq = this->last_seq();
    m_writer->execute("BEGIN IMMEDIATE");
    for (Pending& pending : batch) {
      apply(pending, last_seq);
    }
    m_unwritten_runs.write(*m_writer);
    m_writer->execute("COMMIT");
  } catch (const std::exception& error) {
    log::error(error.what());
    m_unwritten_runs = {};
    for (Pending& pending : batch) {
      undo(pending, std::current_exception());
    }
    if (m_writer->in_transaction()) {
      call_logged([&] { m_writer->execute("ROLLBACK"); });
    }
  }
}

void Store::announce(std::vector<Pending>& batch) {
  std::vector<Event> events;
  for (Pending& pending : batch) {
    if (pending.transaction) {
      std::ranges::move(pending.transaction->m_events, std::back_inserter(events));
      std::ranges::for_each(pending.transaction->m_effects, call_logged);
    }
  }
  if (!events.empty()) {
    const std::lock_guard lock(m_mutex);
    m_last_seq = events.back().seq;
    m_committed.notify_all();
    if (m_listener) {
      m_listener(std::move(events));
    }
  }
  for (Pending& pending : batch) {
    call_logged([&] { pending.done(pending.error); });
  }
}

} // namespace agentd::store
