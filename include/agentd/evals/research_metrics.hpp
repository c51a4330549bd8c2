#pragma once

#include "agentd/core/research_report.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/evals/case.hpp"

namespace agentd::evals {

constexpr const char* k_overall_score = "overall_score";

/// What a run's record must hold, by the names that SDYJ gives its parts.
struct ExpectedTrace {
  Strings top_level_fields;
  Strings nodes;
  Strings tool_fields;
  Strings model_fields;
};

struct ResearchExpectations {
  Strings terms;
  Strings sections;
  ExpectedTrace trace;
};

/// A list that is not given has the usual names.
ExpectedTrace read_expected_trace(const config::Field& field);

Strings research_metric_names();
Metrics usual_research_thresholds(bool has_forced_errors);

/// A share of nothing is absent, and then so is the overall score.
Metrics measure_research(engine::Engine& engine, const core::Run& run, const core::ReportParts& record,
                         const ResearchExpectations& expected);

} // namespace agentd::evals
