#pragma once

#include "agentd/platform/files.hpp"

#include <functional>
#include <memory>
#include <unordered_map>
#include <variant>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace agentd::store {

using Value = std::variant<std::int64_t, std::string_view>;

/// A running query. The texts that it was given must outlive it.
class Rows {
public:
  explicit Rows(sqlite3_stmt* statement) : m_statement(statement) {}
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows();

  bool next();
  std::int64_t integer(int column) const;

  /// Valid until the next row.
  std::string_view text(int column) const;

private:
  sqlite3_stmt* m_statement;
};

enum class Access { read_only, read_write };

/// One SQLite connection, for one thread at a time. Failures throw `store_error`.
class Database {
public:
  Database(const fs::path& file, Access access);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// `sql` must be a literal: statements are cached by its address, and no text can be pasted into one.
  Rows query(const char* sql, std::initializer_list<Value> values = {});
  void execute(const char* sql, std::initializer_list<Value> values = {});

  /// The first column of the first row; 0 if there is none.
  std::int64_t integer(const char* sql, std::initializer_list<Value> values = {});

  void run_script(const std::string& sql);
  bool in_transaction() const;

  /// Has `action` run before each query that reads the column. For a connection that has had no such query yet.
  void before_reading(std::string table, std::string column, std::function<void()> action);

private:
  struct Statement {
    sqlite3_stmt* handle = nullptr;
    bool reads_watched_column = false;
  };

  struct ColumnWatch {
    std::string table;
    std::string column;
    std::function<void()> action;
    bool was_read = false; ///< By the statement that is being prepared.
  };

  const Statement& prepared(const char* sql);

  sqlite3* m_connection = nullptr;
  std::unordered_map<const char*, Statement> m_statements;
  ColumnWatch m_watch;
};

} // namespace agentd::store
