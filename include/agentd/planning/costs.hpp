#pragma once

#include "agentd/store/reader.hpp"
#include "agentd/util/json_fwd.hpp"

namespace agentd::planning {

/// The time, tokens and cost of all of a run's attempts: in all, by step and by model. An unknown cost stays unknown.
Json costs_of(store::Reader& reader, const core::Run& run);

} // namespace agentd::planning
