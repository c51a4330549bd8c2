#pragma once

#include "agentd/core/evidence.hpp"

namespace agentd::core {

/// What a report is made from. No format holds a run's id, a time or a duration, so a replay gives the same bytes.
struct ReportParts {
  std::string question;
  std::string body; ///< Markdown, as its writer handed it in.
  std::vector<Evidence> evidence;
  std::vector<Search> searches; ///< In any order.
};

/// The body, unaltered, then "References" for the cited evidence and, if a search failed, "Failed sources".
std::string report_markdown(const ReportParts& parts);

std::vector<Evidence> cited_evidence(const ReportParts& parts);

struct FailedSource {
  int searches = 0;
  std::vector<Search> failures; ///< Sorted by query.
};

std::map<std::string, FailedSource> failed_sources(const ReportParts& parts);

/// That section as Markdown, or "".
std::string failed_sources_section(const ReportParts& parts);

/// What stands for it in a list, even if it has no title.
std::string label_of(const Evidence& item);

/// Whether a report may link to it.
bool is_web_address(const std::string& url);

} // namespace agentd::core
