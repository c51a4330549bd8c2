#include "agentd/core/schedule.hpp"

#include "agentd/util/json.hpp"

namespace agentd::core {

AGENTD_JSON_FIELDS(Timing, at, every_ms, cron, timezone)
AGENTD_JSON_FIELDS(Schedule, name, enabled, timing, request, run_file, title, agent, studio, workspace, base,
                   approves_plans, overlap, checkout, by_agent, created_at, next_at, reckoned_at)
AGENTD_JSON_FIELDS(Firing, id, schedule, due_at, fired_at, manual, missed, run, status, reason, changed)

void Firing::follow(const Run& fired) {
  run = fired.id;
  status = fired.queued_behind.empty() ? from_name<FiringStatus>(name_of(fired.status)).value() : FiringStatus::queued;
  changed = fired.changed_files();
  reason = status == FiringStatus::completed && !changed ? "it changed nothing" : fired.reason;
}

} // namespace agentd::core
