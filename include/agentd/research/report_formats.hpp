#pragma once

#include "agentd/core/research_report.hpp"

namespace agentd::research {

/// {question, body, markdown, check, evidence: [{..., cited}], failed_sources}
Json report_json(const core::ReportParts& parts);

/// One page that loads nothing and runs nothing. Each citation links to its evidence.
std::string report_html(const core::ReportParts& parts);

} // namespace agentd::research
