#pragma once

#include "agentd/core/activity.hpp"
#include "agentd/core/approval.hpp"
#include "agentd/core/message.hpp"
#include "agentd/core/note.hpp"
#include "agentd/core/run.hpp"
#include "agentd/core/task.hpp"
#include "agentd/util/json_fwd.hpp"

// These forms are stored and served. Add fields freely; never rename one or change its meaning.
namespace agentd::core {

#define AGENTD_DECLARE_JSON(Type)                                                                                      \
  void to_json(Json&, const Type&);                                                                                    \
  void from_json(const Json&, Type&) /* NOLINT(bugprone-macro-parentheses) */

AGENTD_DECLARE_JSON(Acceptance);
AGENTD_DECLARE_JSON(Approval);
AGENTD_DECLARE_JSON(Attempt);
AGENTD_DECLARE_JSON(Audit);
AGENTD_DECLARE_JSON(AuditItem);
AGENTD_DECLARE_JSON(AuditVerdict);
AGENTD_DECLARE_JSON(Budget);
AGENTD_DECLARE_JSON(Card);
AGENTD_DECLARE_JSON(Change);
AGENTD_DECLARE_JSON(Check);
AGENTD_DECLARE_JSON(Divergence);
AGENTD_DECLARE_JSON(Finding);
AGENTD_DECLARE_JSON(Gate);
AGENTD_DECLARE_JSON(Gates);
AGENTD_DECLARE_JSON(Landing);
AGENTD_DECLARE_JSON(Message);
AGENTD_DECLARE_JSON(Note);
AGENTD_DECLARE_JSON(Quote);
AGENTD_DECLARE_JSON(Replay);
AGENTD_DECLARE_JSON(ReportedCheck);
AGENTD_DECLARE_JSON(Request);
AGENTD_DECLARE_JSON(Research);
AGENTD_DECLARE_JSON(ResultEdit);
AGENTD_DECLARE_JSON(ResultReport);
AGENTD_DECLARE_JSON(Run);
AGENTD_DECLARE_JSON(RunPlace);
AGENTD_DECLARE_JSON(RunSettings);
AGENTD_DECLARE_JSON(Spending);
AGENTD_DECLARE_JSON(Steering);
AGENTD_DECLARE_JSON(Step);
AGENTD_DECLARE_JSON(Task);
AGENTD_DECLARE_JSON(ToolRequest);
AGENTD_DECLARE_JSON(Usage);
AGENTD_DECLARE_JSON(Verification);
AGENTD_DECLARE_JSON(Waiver);

#undef AGENTD_DECLARE_JSON

} // namespace agentd::core
