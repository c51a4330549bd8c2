#pragma once

#include "agentd/cli/verb.hpp"

namespace agentd::cli {

inline Option report_format_option() {
  return {"--format", "A research report's format: md, html or json; by default as FILE's name ends, else md"};
}

inline Option report_file_option() {
  return {"-o,--output", "Write a research report to this FILE"};
}

bool has_research_report(const Json& run);

/// The report in the invocation's format. With -o it is written there, and this only says so.
std::string fetch_research_report(Invocation& invocation, const std::string& run_id);

} // namespace agentd::cli
