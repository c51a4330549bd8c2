#include "agentd/store/schema.hpp"
#include "agentd/store/store.hpp"
#include "agentd/util/json.hpp"
#include "catch.hpp"

#include <latch>

using namespace agentd;
using namespace agentd::store;

namespace {

struct Scratch {
  platform::TemporaryFolder folder{fs::temp_directory_path()};
  fs::path file = folder.path() / "agentd.db";
};

std::string committed(Store& store, const std::string& key) {
  return store.read([&](Reader& reader) { return reader.setting(key); });
}

/// Sets `key` and emits an event of that type.
void mark(Transaction& transaction, const std::string& key) {
  transaction.save_setting(key, "set");
  transaction.emit(key, "r1", "", Json::object());
}

std::string committed_events(Store& store) {
  Strings events;
  for (const Event& event : store.read([](Reader& reader) { return reader.events(0, "", k_no_limit); })) {
    events.push_back(fmt::format("{}:{}", event.seq, event.type));
  }
  return join(events, " ");
}

/// Queues the changes while the writer is busy, and returns each one's error code, or "".
Strings write_together(Store& store, const std::vector<Store::Change>& changes) {
  std::latch busy(1);
  std::latch queued(1);
  store.submit(
      [&](Transaction&) {
        busy.count_down();
        queued.wait();
      },
      [](const std::exception_ptr&) {});
  busy.wait();
  Strings codes;
  std::latch done(std::ssize(changes));
  for (const Store::Change& change : changes) {
    store.submit(change, [&](const std::exception_ptr& error) {
      codes.push_back(error ? to_error(error).code() : "");
      done.count_down();
    });
  }
  queued.count_down();
  done.wait();
  return codes;
}

std::int64_t version_of(const fs::path& file) {
  return Database(file, Access::read_only).integer("PRAGMA user_version");
}

} // namespace

TEST_CASE_METHOD(Scratch, "changes that queue up share one commit", "[store]") {
  Store store(file);
  std::string seen_by_last_change;
  std::string seen_by_readers_then = "not asked";
  Strings commits;
  store.set_listener([&](const std::vector<Event>& events) { commits.push_back(count_of(events.size(), "event")); });
  std::vector<Store::Change> changes(50, [](Transaction& transaction) { mark(transaction, "a"); });
  changes.emplace_back([&](Transaction& transaction) {
    seen_by_last_change = transaction.setting("a");
    seen_by_readers_then = committed(store, "a");
  });

  CHECK(write_together(store, changes) == Strings(51));
  CHECK(seen_by_last_change == "set");
  CHECK(seen_by_readers_then.empty());
  CHECK(commits == Strings{"50 events"});
  CHECK(committed(store, "a") == "set");
}

TEST_CASE_METHOD(Scratch, "a change that fails leaves no trace", "[store]") {
  Store store(file);
  Strings happened;
  const auto change = [&](const std::string& key, bool throws = false) -> Store::Change {
    return [&happened, key, throws](Transaction& transaction) {
      transaction.after_commit([&happened, key] { happened.push_back("effect " + key); });
      transaction.on_rollback([&happened, key] { happened.push_back("undo " + key); });
      mark(transaction, key);
      if (throws) {
        throw conflict("planted", "planted");
      }
    };
  };

  SECTION("one that throws is undone alone") {
    CHECK(write_together(store, {change("a"), change("b", true), change("c")}) == Strings{"", "planted", ""});
    CHECK(happened == Strings{"undo b", "effect a", "effect c"});
    CHECK(committed_events(store) == "1:a 2:c");
  }
  SECTION("when SQLite gives up the transaction, all of it fails and the store goes on") {
    Database(file, Access::read_write)
        .run_script("CREATE TRIGGER fault BEFORE INSERT ON events WHEN new.type = 'b' BEGIN SELECT RAISE(ROLLBACK, "
                    "'planted'); END");
    CHECK(write_together(store, {change("a"), change("b"), change("c")}) == Strings(3, "store_error"));
    CHECK(happened == Strings{"undo a", "undo b"});
    store.write(change("d"));
    CHECK(committed_events(store) == "1:d");
  }
  CHECK(committed(store, "b").empty());
}

TEST_CASE_METHOD(Scratch, "changes that share a commit see each other's edits of a run", "[store]") {
  Store store(file);
  store.write([](Transaction& transaction) { transaction.save_run({.id = "r1"}); });
  const Store::Change fail = [](Transaction& /*transaction*/) { throw conflict("planted", "planted"); };
  const auto append = [](const std::string& letter, const Store::Change& then = nullptr) -> Store::Change {
    return [letter, then](Transaction& transaction) {
      core::Run run = transaction.run("r1");
      run.title += letter;
      transaction.save_run(run);
      if (then) {
        then(transaction);
      }
    };
  };
  const auto title = [&] { return store.read([](Reader& reader) { return reader.run("r1").title; }); };

  SECTION("one that fails takes only its own edit with it") {
    write_together(store, {append("a"), append("b", fail), append("c"), append("d", fail)});
    CHECK(title() == "ac");
  }
  SECTION("a new status is not overwritten by an earlier edit") {
    write_together(store, {append("a"), [](Transaction& transaction) {
                             transaction.save_run({.id = "r1", .title = "failed", .status = core::RunStatus::failed});
                           }});
    CHECK(title() == "failed");
  }
  SECTION("the edits of a commit that failed do not go with the next") {
    Database(file, Access::read_write)
        .run_script("CREATE TRIGGER fault BEFORE INSERT ON events BEGIN SELECT RAISE(ROLLBACK, 'planted'); END");
    write_together(store, {append("a", [](Transaction& transaction) { mark(transaction, "a"); })});
    store.write(append("b"));
    CHECK(title() == "b");
  }
}

TEST_CASE_METHOD(Scratch, "an effect runs after its commit and before the reply", "[store]") {
  Store store(file);
  std::string seen_by_effect;
  store.write([&](Transaction& transaction) {
    transaction.after_commit([&] { seen_by_effect = committed(store, "a"); });
    mark(transaction, "a");
  });
  CHECK(seen_by_effect == "set");
}

TEST_CASE_METHOD(Scratch, "events are numbered on after a restart, even if the newest were deleted", "[store]") {
  Store(file).write([](Transaction& transaction) {
    mark(transaction, "a");
    transaction.delete_run("r1");
  });
  Store store(file);
  store.write([](Transaction& transaction) { mark(transaction, "b"); });
  CHECK(committed_events(store) == "2:run.deleted 3:b");
}

TEST_CASE_METHOD(Scratch, "an attempt that has ended cannot be altered", "[store]") {
  Store store(file);
  const auto save = [&](core::AttemptStatus status, const std::string& reason) {
    const core::Attempt attempt = {.task_id = "a", .number = 1, .status = status, .reason = reason};
    return error_code_of(
        [&] { store.write([&](Transaction& transaction) { transaction.save_attempt("r1", attempt); }); });
  };
  const std::string reason = "it's \"wrong\"; -- 错";
  CHECK(save(core::AttemptStatus::running, "").empty());
  CHECK(save(core::AttemptStatus::failed, reason).empty());
  CHECK(save(core::AttemptStatus::completed, "") == "attempt_ended");
  CHECK(save(core::AttemptStatus::running, "") == "attempt_ended");
  CHECK(store.read([](Reader& reader) { return reader.attempt("r1", "a", 1); }).reason == reason);
}

TEST_CASE_METHOD(Scratch, "migrations", "[store]") {
  std::vector<const char*> scripts = {"CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1)"};
  open_and_migrate(file, scripts);
  scripts.push_back("UPDATE t SET n = n + 1");

  SECTION("run in order, each once") {
    scripts.push_back("UPDATE t SET n = n * 10");
    open_and_migrate(file, scripts);
    CHECK(open_and_migrate(file, scripts)->integer("SELECT n FROM t") == 20);
    CHECK(version_of(file) == 3);
  }
  SECTION("stop at the version before one that fails") {
    scripts.push_back("UPDATE t SET n = 99; UPDATE missing SET n = 0");
    CHECK(error_code_of([&] { open_and_migrate(file, scripts); }) == "store_error");
    CHECK(version_of(file) == 2);
    CHECK(Database(file, Access::read_only).integer("SELECT n FROM t") == 2);
  }
}

TEST_CASE_METHOD(Scratch, "a store from a newer release is refused untouched", "[store]") {
  std::vector<const char*> scripts(migrations().begin(), migrations().end());
  scripts.push_back("CREATE TABLE from_the_future (n INTEGER)");
  // Copied while it is open, it is as a crash leaves it: the new version is only in the log.
  const fs::path newer = folder.path() / "newer.db";
  const auto writer = open_and_migrate(newer, scripts);
  const fs::path log = file.string() + "-wal";
  fs::copy_file(newer, file);
  fs::copy_file(newer.string() + "-wal", log);
  const auto bytes = [&] { return std::pair(platform::read_file(file), platform::read_file(log)); };
  const auto before = bytes();

  CHECK(error_code_of([&] { const Store store(file); }) == "store_too_new");
  CHECK((bytes() == before));
}

TEST_CASE_METHOD(Scratch, "a file that is no store is refused untouched", "[store]") {
  const std::string notes(4096, 'x');
  platform::write_file(file, notes);
  CHECK(error_code_of([&] { const Store store(file); }) == "store_error");
  CHECK((platform::read_file(file) == notes));
}
