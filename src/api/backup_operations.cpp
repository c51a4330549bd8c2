#include "agentd/api/call.hpp"
#include "agentd/backup/backup.hpp"

namespace agentd::api {
namespace {

Json write_backup(Call& call) {
  return backup::write_backup(call.engine, call.engine.repository().root / call.text("path"), call.environment(),
                              call.request.stop);
}

} // namespace

std::vector<Operation> backup_operations() {
  return {
      {.name = "write_backup",
       .summary = "Write the store, the runs' files and agentd's refs to one file. `agentd restore` reads it.",
       .route = "POST /backups",
       .parameters = {{"path", Type::text, "A new file or an earlier backup; absolute, or from the checkout.", true}},
       .reply = "Backup",
       .status = 201,
       .handler = write_backup},
  };
}

} // namespace agentd::api
