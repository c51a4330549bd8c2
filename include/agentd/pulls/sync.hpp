#pragma once

#include "agentd/pulls/pull.hpp"

namespace agentd::pulls {

/// One step of a watch: pushes finished rework, or else turns what is new on the run's pull requests into findings and
/// closes those that GitHub shows to be mended. Everything that it learns is stored, so any caller may take the next.
void sync(engine::Engine& engine, const std::string& run_id, std::optional<int> max_rounds,
          const platform::Environment& environment, const std::stop_token& stop);

} // namespace agentd::pulls
