#include "agentd/trace/state.hpp"

#include "agentd/core/json.hpp"
#include "agentd/store/state_text.hpp"
#include "agentd/util/json.hpp"

namespace agentd::trace {

AGENTD_JSON_FIELDS(TaskState, task, card, attempts)
AGENTD_JSON_FIELDS(State, run, tasks, findings, approvals, messages, searches, evidence)

State state_of(store::Reader& reader, const std::string& run_id) {
  std::string text;
  store::write_state(reader, run_id, [&](std::string_view piece) { text += piece; });
  return Json::parse(text).get<State>();
}

} // namespace agentd::trace
