#pragma once

#include "agentd/core/evidence.hpp"
#include "agentd/store/reader.hpp"

namespace agentd::trace {

struct TaskState {
  core::Task task;
  core::Card card;
  std::vector<core::Attempt> attempts;
};

/// All that is stored of a run but its events: a bundle's `state.final.json`.
struct State {
  core::Run run;
  std::vector<TaskState> tasks;
  std::vector<core::Finding> findings;
  std::vector<core::Approval> approvals;
  std::vector<core::Message> messages;
  std::vector<core::Search> searches;
  std::vector<core::Evidence> evidence;
  std::string chat_files; ///< Not in a bundle. A list of a conversation's files, for a caller that wants them compared.
};

void to_json(Json& out, const State& state);
void from_json(const Json& in, State& state);

/// Throws `unknown_run`.
State state_of(store::Reader& reader, const std::string& run_id);

} // namespace agentd::trace
