#include "agentd/store/schema.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <array>

namespace agentd::store {
namespace {

// Records are JSON (core/json.hpp). Columns exist only for what is searched or ordered by.
constexpr std::array<const char*, 5> k_migrations = {R"sql(
CREATE TABLE runs (number INTEGER PRIMARY KEY, status TEXT NOT NULL, record TEXT NOT NULL) STRICT;
CREATE INDEX runs_by_status ON runs (status, number);

CREATE TABLE tasks (
  run INTEGER NOT NULL, position INTEGER NOT NULL, id TEXT NOT NULL,
  role TEXT NOT NULL, status TEXT NOT NULL, ready INTEGER NOT NULL, record TEXT NOT NULL, card TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX tasks_in_order ON tasks (run, position);
CREATE UNIQUE INDEX tasks_by_id ON tasks (run, id);
CREATE INDEX tasks_by_status ON tasks (run, status, position);
CREATE INDEX tasks_by_role ON tasks (run, role, position);
CREATE INDEX tasks_ready ON tasks (run, position) WHERE ready;

CREATE TABLE attempts (
  run INTEGER NOT NULL, task TEXT NOT NULL, number INTEGER NOT NULL, record TEXT NOT NULL, UNIQUE (run, task, number)
) STRICT;
CREATE TABLE findings (run INTEGER NOT NULL, number INTEGER NOT NULL, record TEXT NOT NULL, UNIQUE (run, number)) STRICT;
CREATE TABLE authorship (
  run INTEGER NOT NULL, path TEXT NOT NULL, task TEXT NOT NULL, basis TEXT NOT NULL, UNIQUE (run, path, task)
) STRICT;
CREATE INDEX authorship_by_task ON authorship (run, task, path);
CREATE TABLE audits (run INTEGER PRIMARY KEY, record TEXT NOT NULL) STRICT;

CREATE TABLE approvals (
  run INTEGER NOT NULL, id TEXT NOT NULL, status TEXT NOT NULL, record TEXT NOT NULL, UNIQUE (run, id)
) STRICT;
CREATE INDEX approvals_pending ON approvals (run) WHERE status = 'pending';

CREATE TABLE notes (id INTEGER PRIMARY KEY, record TEXT NOT NULL) STRICT;

CREATE TABLE events (seq INTEGER PRIMARY KEY, run INTEGER NOT NULL, type TEXT NOT NULL, record TEXT NOT NULL) STRICT;
CREATE INDEX events_by_run ON events (run, seq);

CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
CREATE TABLE replies (key TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, body TEXT NOT NULL, created_at TEXT NOT NULL) STRICT;
CREATE INDEX replies_by_age ON replies (created_at);
)sql",
                                                     R"sql(
CREATE TABLE steering (run INTEGER NOT NULL, task TEXT NOT NULL, record TEXT NOT NULL, UNIQUE (run, task)) STRICT;
)sql",
                                                     R"sql(
ALTER TABLE runs ADD COLUMN kind TEXT NOT NULL DEFAULT 'work';
CREATE INDEX runs_by_kind ON runs (kind, number);

CREATE TABLE messages (id INTEGER PRIMARY KEY, run INTEGER NOT NULL, position INTEGER NOT NULL, record TEXT NOT NULL) STRICT;
CREATE INDEX messages_by_task ON messages (run, position, id);
CREATE INDEX messages_by_age ON messages (run, id);

CREATE INDEX model_calls_by_time ON events (record ->> 'time') WHERE type = 'model.called';
)sql",
                                                     R"sql(
CREATE TABLE studios (name TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
CREATE INDEX runs_by_parent ON runs (record ->> 'parent', number) WHERE record ->> 'parent' != '';
CREATE INDEX runs_by_studio ON runs (record ->> 'studio', number) WHERE record ->> 'studio' != '';

CREATE TABLE schedules (name TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
CREATE TABLE firings (id INTEGER PRIMARY KEY, schedule TEXT NOT NULL, run INTEGER NOT NULL, record TEXT NOT NULL) STRICT;
CREATE INDEX firings_by_schedule ON firings (schedule, id);

CREATE TABLE turns (position INTEGER PRIMARY KEY, run INTEGER NOT NULL UNIQUE, key TEXT NOT NULL, base TEXT NOT NULL) STRICT;
CREATE INDEX turns_by_key ON turns (key, position);
)sql",
                                                     R"sql(
CREATE TABLE searches (id INTEGER PRIMARY KEY, run INTEGER NOT NULL, task TEXT NOT NULL, record TEXT NOT NULL) STRICT;
CREATE INDEX searches_by_run ON searches (run, id);
CREATE TABLE evidence (run INTEGER NOT NULL, number INTEGER NOT NULL, record TEXT NOT NULL, UNIQUE (run, number)) STRICT;

CREATE TABLE evals (number INTEGER PRIMARY KEY, record TEXT NOT NULL) STRICT;

CREATE TABLE pull_requests (run INTEGER NOT NULL, task TEXT NOT NULL, record TEXT NOT NULL, UNIQUE (run, task)) STRICT;
)sql"};

std::size_t version_of(Database& database) {
  return database.integer("PRAGMA user_version");
}

} // namespace

std::span<const char* const> migrations() {
  return k_migrations;
}

std::unique_ptr<Database> open_and_migrate(const fs::path& file, std::span<const char* const> scripts) {
  // Counting SQLite's memory would take a lock that all threads share, at every allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  if (fs::exists(file)) {
    // A connection that can write would move the log into the file when it closes.
    Database probe(file, Access::read_only);
    if (const std::size_t version = version_of(probe); version > scripts.size()) {
      throw Error(ErrorKind::unavailable, "store_too_new",
                  fmt::format("{} was written by a newer agentd (store version {}; this one reads up to {}). "
                              "It has not been changed; upgrade agentd",
                              file.string(), version, scripts.size()));
    }
  }
  auto database = std::make_unique<Database>(file, Access::read_write);
  database->run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY");
  database->run_script("PRAGMA cache_size = -1024"); // In KiB. It fills as the store grows, and is never given back.
  for (std::size_t version = version_of(*database); version < scripts.size(); ++version) {
    database->run_script(
        fmt::format("BEGIN IMMEDIATE; {}; PRAGMA user_version = {}; COMMIT", scripts[version], version + 1));
  }
  return database;
}

} // namespace agentd::store
