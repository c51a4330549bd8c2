#pragma once

#include "agentd/store/reader.hpp"

namespace agentd::engine {

struct Answer {
  std::string text;
  std::string task_id; ///< Who wrote it; "" if agentd put it together from the steps' reports.
};

/// What a run has to say for itself so far.
Answer answer_of(store::Reader& reader, const core::Run& run);

} // namespace agentd::engine
