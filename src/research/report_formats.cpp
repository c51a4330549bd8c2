#include "agentd/research/report_formats.hpp"

#include "agentd/core/citations.hpp"
#include "agentd/core/markdown.hpp"
#include "agentd/core/words.hpp"
#include "agentd/util/embedded.hpp"
#include "agentd/util/json.hpp"

#include <re2/re2.h>

#include <algorithm>

#include <cmark-gfm.h>

namespace agentd::research {
namespace {

using core::Evidence;

std::string html_escaped(std::string text) {
  for (const auto& [character, entity] : {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}) {
    text = replace_all(text, character, entity);
  }
  return text;
}

/// Writes a range out, so that each id in it has a link.
std::string spelled_out(const std::string& written, const Strings& ids) {
  const Strings words = core::words_in(written);
  const bool names_all = std::ranges::all_of(ids, [&](const std::string& id) { return contains(words, lower(id)); });
  return names_all ? written : "[" + join(ids) + "]";
}

cmark_node* link_to(const std::string& id, const std::vector<Evidence>& cited) {
  const auto item = std::ranges::find(cited, "E" + id.substr(1), &Evidence::id);
  if (item == cited.end()) {
    return core::new_text(id);
  }
  cmark_node* link = cmark_node_new(CMARK_NODE_LINK);
  cmark_node_set_url(link, ("#" + item->id).c_str());
  cmark_node_set_title(link, core::label_of(*item).c_str());
  cmark_node_append_child(link, core::new_text(id));
  return link;
}

void link_citations(cmark_node* node, const std::vector<Evidence>& cited) {
  static const RE2 next_id(R"((?s)(.*?)\b([Ee]\d+)\b)");
  const std::string text = cmark_node_get_literal(node);
  std::size_t at = 0;
  for (const core::CitationMark& mark : core::citation_marks(text)) {
    cmark_node_insert_before(node, core::new_text(text.substr(at, mark.begin - at)));
    const std::string bracket = spelled_out(text.substr(mark.begin, mark.end - mark.begin), mark.ids);
    re2::StringPiece rest(bracket);
    for (std::string before, id; RE2::Consume(&rest, next_id, &before, &id);) {
      cmark_node_insert_before(node, core::new_text(before));
      cmark_node_insert_before(node, link_to(id, cited));
    }
    cmark_node_insert_before(node, core::new_text(std::string(rest)));
    at = mark.end;
  }
  cmark_node_set_literal(node, text.substr(at).c_str());
}

std::string body_html(const std::string& body, const std::vector<Evidence>& cited) {
  const core::Markdown markdown(body);
  for (cmark_node* node : core::nodes_under(markdown.root())) {
    if (cmark_node_get_type(node) == CMARK_NODE_LINK &&
        (!core::is_web_address(cmark_node_get_url(node)) || !core::citation_marks(core::prose_of(node)).empty())) {
      core::unwrap(node);
    } else if (cmark_node_get_type(node) == CMARK_NODE_TEXT) {
      link_citations(node, cited);
    }
  }
  return markdown.html();
}

std::string reference_html(const Evidence& item) {
  const bool is_link = core::is_web_address(item.url);
  const std::string title = html_escaped(core::label_of(item));
  Strings facts = {is_link ? item.domain : item.url, item.date,
                   fmt::format("from {}, for: {}", item.source, item.query)};
  std::erase(facts, "");
  Strings snippets = {item.snippet};
  append_new(snippets, item.other_snippets);
  std::string quotes;
  for (const std::string& snippet : snippets) {
    quotes += snippet.empty() ? "" : "<blockquote>" + html_escaped(snippet) + "</blockquote>";
  }
  return fmt::format(R"(<li id="{0}"><b>{0}</b><div>{1}<small>{2}</small>{3}</div></li>)", html_escaped(item.id),
                     is_link ? fmt::format(R"(<a href="{}">{}</a>)", html_escaped(item.url), title) : title,
                     html_escaped(join(facts, " · ")), quotes);
}

} // namespace

Json report_json(const core::ReportParts& parts) {
  const core::CitationCheck check = core::check_citations(parts.body, parts.evidence);
  Json report = {{"question", parts.question},
                 {"body", parts.body},
                 {"markdown", core::report_markdown(parts)},
                 {"check", check},
                 {"evidence", parts.evidence},
                 {"failed_sources", Json::array()}};
  report["check"]["passed"] = check.passed();
  for (Json& item : report["evidence"]) {
    item["cited"] = contains(check.cited, text_member(item, "id"));
  }
  for (const auto& [name, source] : core::failed_sources(parts)) {
    Json failures = Json::array();
    for (const core::Search& failure : source.failures) {
      failures.push_back({{"query", failure.query}, {"code", failure.code}, {"reason", failure.reason}});
    }
    report["failed_sources"].push_back({{"source", name}, {"searches", source.searches}, {"failures", failures}});
  }
  return report;
}

std::string report_html(const core::ReportParts& parts) {
  const std::vector<Evidence> cited = core::cited_evidence(parts);
  Strings items;
  std::ranges::transform(cited, std::back_inserter(items), reference_html);
  const std::string references = "<h2>References</h2>\n<ul class=\"evidence\">\n" + join(items, "\n") + "\n</ul>";
  return fill_template(find_embedded("templates/documents/research-report.html").value(),
                       {{"question", html_escaped(core::single_spaced(parts.question))},
                        {"body", body_html(parts.body, cited)},
                        {"references", cited.empty() ? "" : references},
                        {"failures", core::Markdown(core::failed_sources_section(parts)).html()}});
}

} // namespace agentd::research
