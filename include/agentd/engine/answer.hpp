#pragma once

#include "agentd/store/reader.hpp"

namespace agentd::engine {

struct Answer {
  std::string text;
  std::string task_id; ///< Who wrote it; "" if agentd put it together from the steps' reports.
};

/// The report of the task's newest attempt that gave one, or an empty one.
core::ResultReport last_report(store::Reader& reader, const std::string& run_id, const std::string& task_id);

/// What a run has to say for itself so far.
Answer answer_of(store::Reader& reader, const core::Run& run);

} // namespace agentd::engine
