#include "agentd/store/state_text.hpp"

#include "agentd/store/database.hpp"

namespace agentd::store {
namespace {

using Write = std::function<void(std::string_view)>;

void write_list(Rows rows, const Write& write) {
  write("[");
  for (const char* separator = "\n"; rows.next(); separator = ",\n") {
    write(separator);
    write(rows.text(0));
  }
  write("]");
}

void write_tasks(Database& database, std::int64_t run, const Write& write) {
  write("[");
  Rows rows = database.query("SELECT id, record, card FROM tasks WHERE run = ? ORDER BY position", {run});
  for (const char* separator = "\n"; rows.next(); separator = ",\n") {
    write(separator);
    write(R"({"task":)");
    write(rows.text(1));
    write(R"(,"card":)");
    write(rows.text(2));
    write(R"(,"attempts":)");
    write_list(
        database.query("SELECT record FROM attempts WHERE run = ? AND task = ? ORDER BY number", {run, rows.text(0)}),
        write);
    write("}");
  }
  write("]");
}

} // namespace

void write_state(Reader& reader, const std::string& run_id, const Write& write) {
  Database& database = reader.database();
  const std::int64_t run = run_number(reader.run(run_id).id);
  Rows record = database.query("SELECT record FROM runs WHERE number = ?", {run});
  record.next();
  write(R"({"run":)");
  write(record.text(0));
  write(",\n\"tasks\":");
  write_tasks(database, run, write);
  for (const auto& [name, sql] : {std::pair("findings", "SELECT record FROM findings WHERE run = ? ORDER BY number"),
                                  {"approvals", "SELECT record FROM approvals WHERE run = ? ORDER BY rowid"},
                                  {"messages", "SELECT record FROM messages WHERE run = ? ORDER BY id"},
                                  {"searches", "SELECT record FROM searches WHERE run = ? ORDER BY id"},
                                  {"evidence", "SELECT record FROM evidence WHERE run = ? ORDER BY number"}}) {
    write(fmt::format(",\n\"{}\":", name));
    write_list(database.query(sql, {run}), write);
  }
  write("}\n");
}

} // namespace agentd::store
