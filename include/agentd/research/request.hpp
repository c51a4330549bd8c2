#pragma once

#include "agentd/engine/run_plan.hpp"
#include "agentd/tools/search_sources.hpp"

namespace agentd::research {

/// The sources of whoever has this environment.
std::vector<tools::SourceState> sources_of(const platform::Environment& environment);

/// A run that starts with the Planner of a research. With `canned_sources` no source need be set up, and the caller
/// writes `engine::canned_file` before the run is stored. Throws for a bad request.
engine::RunPlan plan_research(const git::Repository& repository, const config::Document& request,
                              const platform::Environment& environment, const Strings& canned_sources = {});

} // namespace agentd::research
