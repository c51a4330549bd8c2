#include "agentd/store/database.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <system_error>

namespace agentd::store {
namespace {

constexpr int k_busy_timeout_ms = 5000;

/// SQLite's own words say neither what the system refused nor what to do.
std::string advice_for(sqlite3* connection) {
  const int number = sqlite3_system_errno(connection);
  switch (sqlite3_errcode(connection)) {
  case SQLITE_FULL:
    return "; free some space on that disk";
  case SQLITE_BUSY:
    return "; another program has it open for writing, so close that";
  case SQLITE_CORRUPT:
  case SQLITE_NOTADB:
    return "; run `agentd stop`, then `agentd restore BACKUP --replace`, or move the file away to start afresh";
  case SQLITE_READONLY:
    return "; make its folder and files writable";
  case SQLITE_IOERR:
  case SQLITE_CANTOPEN:
    return number == 0 ? "" : fmt::format(" ({})", std::generic_category().message(number));
  default:
    return "";
  }
}

Error failure(sqlite3* connection) {
  const char* file = sqlite3_db_filename(connection, "main");
  return {ErrorKind::unavailable, "store_error",
          fmt::format("the store {} failed: {}{}", file != nullptr ? file : "", sqlite3_errmsg(connection),
                      advice_for(connection))};
}

} // namespace

Rows::~Rows() {
  sqlite3_reset(m_statement);
  sqlite3_clear_bindings(m_statement);
}

bool Rows::next() {
  const int status = sqlite3_step(m_statement);
  if (status != SQLITE_ROW && status != SQLITE_DONE) {
    throw failure(sqlite3_db_handle(m_statement));
  }
  return status == SQLITE_ROW;
}

std::int64_t Rows::integer(int column) const {
  return sqlite3_column_int64(m_statement, column);
}

std::string_view Rows::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(m_statement, column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(m_statement, column))};
}

Database::Database(const fs::path& file, Access access) {
  const int mode = access == Access::read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  if (const int status = sqlite3_open_v2(file.c_str(), &m_connection, mode | SQLITE_OPEN_NOMUTEX, nullptr);
      status != SQLITE_OK) {
    const std::string advice = advice_for(m_connection);
    sqlite3_close(m_connection);
    throw Error(ErrorKind::unavailable, "store_error",
                fmt::format("cannot open the store {}: {}{}", file.string(), sqlite3_errstr(status), advice));
  }
  sqlite3_busy_timeout(m_connection, k_busy_timeout_ms);
}

Database::~Database() {
  for (const auto& [sql, statement] : m_statements) {
    sqlite3_finalize(statement.handle);
  }
  sqlite3_close(m_connection);
}

void Database::before_reading(std::string table, std::string column, std::function<void()> action) {
  m_watch = {std::move(table), std::move(column), std::move(action)};
  const auto note = [](void* context, int use, const char* used_table, const char* used_column, const char*,
                       const char*) {
    auto& watch = *static_cast<ColumnWatch*>(context);
    watch.was_read = watch.was_read || (use == SQLITE_READ && watch.table == used_table && watch.column == used_column);
    return SQLITE_OK;
  };
  sqlite3_set_authorizer(m_connection, note, &m_watch);
}

const Database::Statement& Database::prepared(const char* sql) {
  Statement& statement = m_statements[sql];
  if (statement.handle == nullptr) {
    m_watch.was_read = false;
    if (sqlite3_prepare_v3(m_connection, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement.handle, nullptr) != SQLITE_OK) {
      throw failure(m_connection);
    }
    statement.reads_watched_column = m_watch.was_read;
  }
  return statement;
}

Rows Database::query(const char* sql, std::initializer_list<Value> values) {
  const auto [statement, reads_watched_column] = prepared(sql);
  if (reads_watched_column) {
    m_watch.action();
  }
  int index = 0;
  for (const Value& value : values) {
    const auto* text = std::get_if<std::string_view>(&value);
    const int status = text != nullptr ? sqlite3_bind_text64(statement, ++index, text->empty() ? "" : text->data(),
                                                             text->size(), SQLITE_STATIC, SQLITE_UTF8)
                                       : sqlite3_bind_int64(statement, ++index, std::get<std::int64_t>(value));
    if (status != SQLITE_OK) {
      throw failure(m_connection);
    }
  }
  return Rows(statement);
}

void Database::execute(const char* sql, std::initializer_list<Value> values) {
  query(sql, values).next();
}

std::int64_t Database::integer(const char* sql, std::initializer_list<Value> values) {
  Rows rows = query(sql, values);
  return rows.next() ? rows.integer(0) : 0;
}

void Database::run_script(const std::string& sql) {
  if (sqlite3_exec(m_connection, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw failure(m_connection);
  }
}

bool Database::in_transaction() const {
  return sqlite3_get_autocommit(m_connection) == 0;
}

} // namespace agentd::store
