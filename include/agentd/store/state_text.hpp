#pragma once

#include "agentd/store/reader.hpp"

#include <functional>

namespace agentd::store {

/// All that is stored of a run but its events, as one JSON object. It comes in pieces that hold at most one record, so
/// that a long run needs no more memory than a short one. Throws `unknown_run`.
void write_state(Reader& reader, const std::string& run_id, const std::function<void(std::string_view)>& write);

} // namespace agentd::store
