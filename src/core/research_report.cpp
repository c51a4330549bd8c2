#include "agentd/core/research_report.hpp"

#include "agentd/core/citations.hpp"
#include "agentd/core/words.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <tuple>

namespace agentd::core {
namespace {

std::string markdown_escaped(const std::string& text) {
  static const RE2 markup(R"([\\`*_\[\]<>&|~$])");
  static const RE2 block_start(R"(^(\d*)([#+.)=-]))");
  std::string line = single_spaced(text);
  RE2::GlobalReplace(&line, markup, R"(\\\0)");
  RE2::Replace(&line, block_start, R"(\1\\\2)");
  return line;
}

std::string reference_line(const Evidence& item) {
  const std::string url = replace_all(replace_all(replace_all(item.url, " ", "%20"), "<", "%3C"), ">", "%3E");
  Strings facts = {markdown_escaped(label_of(item)), item.date,
                   is_web_address(url) ? "<" + url + ">" : markdown_escaped(item.url)};
  std::erase(facts, "");
  return fmt::format("- [{}] {} (from {})\n", item.id, join(facts), markdown_escaped(item.source));
}

} // namespace

std::string report_markdown(const ReportParts& parts) {
  std::string references;
  for (const Evidence& item : cited_evidence(parts)) {
    references += reference_line(item);
  }
  return parts.body + (parts.body.ends_with('\n') ? "" : "\n") +
         (references.empty() ? "" : "\n## References\n\n" + references) + failed_sources_section(parts);
}

std::vector<Evidence> cited_evidence(const ReportParts& parts) {
  const Strings cited = check_citations(parts.body, parts.evidence).cited;
  std::vector<Evidence> items = parts.evidence;
  std::erase_if(items, [&](const Evidence& item) { return !contains(cited, item.id); });
  return items;
}

std::map<std::string, FailedSource> failed_sources(const ReportParts& parts) {
  std::vector<Search> searches = parts.searches;
  std::ranges::sort(searches, {},
                    [](const Search& search) { return std::tie(search.query, search.code, search.reason); });
  std::map<std::string, FailedSource> sources;
  for (const Search& search : searches) {
    ++sources[search.source].searches;
    if (!search.code.empty()) {
      sources[search.source].failures.push_back(search);
    }
  }
  std::erase_if(sources, [](const auto& entry) { return entry.second.failures.empty(); });
  return sources;
}

std::string failed_sources_section(const ReportParts& parts) {
  std::string list;
  for (const auto& [name, source] : failed_sources(parts)) {
    list += fmt::format("- {}: {} of {} {} failed\n", markdown_escaped(name), source.failures.size(), source.searches,
                        source.searches == 1 ? "search" : "searches");
    for (const Search& failure : source.failures) {
      list += fmt::format("  - {}: {}\n", markdown_escaped(failure.query),
                          markdown_escaped(failure.reason.empty() ? failure.code : failure.reason));
    }
  }
  return list.empty() ? "" : "\n## Failed sources\n\nThe report lacks what these searches would have found.\n\n" + list;
}

std::string label_of(const Evidence& item) {
  return !item.title.empty() ? item.title : !item.domain.empty() ? item.domain : head(item.snippet, 80);
}

bool is_web_address(const std::string& url) {
  static const RE2 address(R"((?i)https?://[^\p{Cc}]+)");
  return RE2::FullMatch(url, address);
}

} // namespace agentd::core
