#include "agentd/core/citations.hpp"

#include "agentd/core/markdown.hpp"
#include "agentd/core/quotations.hpp"
#include "agentd/core/words.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include <cmark-gfm-core-extensions.h>

namespace agentd::core {
namespace {

constexpr std::size_t k_largest_body = 256U << 10U;
constexpr std::size_t k_most_citations = 5000;
constexpr std::size_t k_most_problems = 50;
constexpr std::size_t k_shown_bytes = 120;
constexpr int k_longest_range = 200;
constexpr int k_bold_section_level = 7; // A line in bold ranks below every real heading.
constexpr int k_bold_label_level = 8;

using Node = cmark_node*;

bool has_type_name(Node node, std::string_view type) {
  return node != nullptr && cmark_node_get_type_string(node) == type;
}

std::vector<Node> children_of(Node node) {
  std::vector<Node> children;
  for (Node child = cmark_node_first_child(node); child != nullptr; child = cmark_node_next(child)) {
    children.push_back(child);
  }
  return children;
}

Strings ids_in(std::string_view text) {
  Strings ids;
  for (const CitationMark& mark : citation_marks(text)) {
    ids.insert(ids.end(), mark.ids.begin(), mark.ids.end());
  }
  return ids;
}

std::string shown(const std::string& text) {
  return head(single_spaced(text), k_shown_bytes);
}

bool ends_in_colon(const std::string& text) {
  return text.ends_with(':') || text.ends_with("：");
}

bool is_all_bold(Node paragraph) {
  Node first = cmark_node_first_child(paragraph);
  return has_type_name(first, "strong") && words_in(prose_of(first)) == words_in(prose_of(paragraph));
}

/// The words of a heading, without its number.
std::string name_of_section(Node heading) {
  static const RE2 number(R"(^((\d[\d.]*|[ivx]+|[一二三四五六七八九十]) )+)");
  std::string name = join(words_in(prose_of(heading)), " ");
  RE2::Replace(&name, number, "");
  return name;
}

const RE2& key_findings_name() {
  static const RE2 name("(key|main) findings?|^findings$|(核 心|主 要|关 键|關 鍵) (发 现|發 現)");
  return name;
}

bool names_key_findings(Node heading) {
  return RE2::FullMatch(name_of_section(heading), key_findings_name());
}

bool mentions_key_findings(Node heading) {
  return RE2::PartialMatch(name_of_section(heading), key_findings_name());
}

bool names_references(Node heading) {
  static const RE2 name("references?|sources|bibliography|citations|(works|sources) cited|参 考 (文 献|资 料)");
  return RE2::FullMatch(name_of_section(heading), name);
}

bool names_section(Node heading) {
  static const RE2 name(R"(\b(summary|overview|introduction|background|analysis|discussion|conclusions?|limitations|)"
                        R"(recommendations|methods?|methodology)\b|摘 要|分 析|结 论)");
  return RE2::PartialMatch(name_of_section(heading), name) || mentions_key_findings(heading) ||
         names_references(heading);
}

/// 0 if it is no heading.
int heading_level(Node block) {
  if (!has_type_name(block, "paragraph")) {
    return cmark_node_get_heading_level(block);
  }
  const bool is_title = is_all_bold(block) || names_key_findings(block) || names_references(block);
  if (!is_title || !ids_in(prose_of(block)).empty()) {
    return 0;
  }
  return names_section(block) ? k_bold_section_level : k_bold_label_level;
}

/// The blocks under the headings that `is_wanted`, each up to the next heading of its rank or a higher one.
std::vector<Node> blocks_under(const std::vector<Node>& blocks, bool (*is_wanted)(Node)) {
  std::vector<Node> found;
  int open_level = 0;
  for (Node block : blocks) {
    if (const int level = heading_level(block); level > 0 && (open_level == 0 || level <= open_level)) {
      open_level = is_wanted(block) ? level : 0;
    } else if (open_level > 0) {
      found.push_back(block);
    }
  }
  return found;
}

/// Whether it only introduces the block that follows, which then has to cite.
bool is_lead_in(Node block) {
  Node next = cmark_node_next(block);
  const std::string text = prose_of(block);
  if (next == nullptr || has_type_name(next, "code_block") || has_type_name(next, "thematic_break") ||
      !ids_in(text).empty()) {
    return false;
  }
  if (const int level = heading_level(block); level > 0) {
    return heading_level(next) == 0 || heading_level(next) > level;
  }
  const bool opens_list = has_type_name(next, "list") && heading_level(cmark_node_previous(block)) > 0 &&
                          text.size() <= k_shown_bytes && text.find_first_of("0123456789") == std::string::npos;
  return opens_list || (ends_in_colon(text) && heading_level(next) == 0);
}

/// A block quote that is the writer's own aside, such as "> **Note:** ..." or "> [!WARNING]".
bool is_callout(Node quote) {
  static const RE2 label(
      R"((?i)^(\[![a-z]+\]|[^\pL"“]*(notes?|caveats?|caution|warning|important|limitations?|disclaimer|)"
      R"(tl;? ?dr|bottom line|(key )?takeaways?)( on [\pL ]{1,30})?:))");
  return RE2::PartialMatch(prose_of(quote), label);
}

/// A paragraph that was split off has no line of its own.
int line_of(Node node) {
  const int line = cmark_node_get_start_line(node);
  return line > 0 ? line : cmark_node_get_start_line(cmark_node_first_child(node));
}

class Checker {
public:
  explicit Checker(const std::vector<Evidence>& evidence) : m_evidence(evidence) {
    for (const Evidence& item : evidence) {
      m_by_id.emplace(item.id, &item);
    }
  }

  CitationCheck check(std::string_view body) {
    // The parser takes quadratic time on deep nesting.
    static const RE2 too_deep(R"((?m)^(?:[ \t]*(?:>|[*+-][ \t]|\d+[.)][ \t])){40})");
    if (body.size() > k_largest_body || RE2::PartialMatch({body.data(), body.size()}, too_deep)) {
      refuse_size();
    } else {
      read(body);
    }
    for (const Evidence& item : m_evidence) {
      (m_cited.contains(item.id) ? m_check.cited : m_check.never_cited).push_back(item.id);
    }
    std::ranges::stable_sort(m_check.problems, {}, &CitationProblem::line);
    return m_check;
  }

private:
  void read(std::string_view body) {
    const Markdown markdown(body);
    if (ids_in(prose_of(markdown.root())).size() > k_most_citations) {
      refuse_size();
      return;
    }
    const std::vector<Node> blocks = children_of(markdown.root());
    const std::vector<Node> listed = blocks_under(blocks, names_references);
    const std::set<Node> references(listed.begin(), listed.end());
    for (Node block : blocks) {
      const std::string text = prose_of(block);
      if (heading_level(block) > 0) {
        m_check.sections.push_back(single_spaced(text));
      }
      if (!references.contains(block)) {
        count(text);
      }
      check_block(block);
    }
    for (const LinkedCitation& link : markdown.linked_citations()) {
      check_link(link);
    }
    check_findings(blocks);
    const Markdown continued(std::string(body) + "\n\n# References");
    if (!has_type_name(cmark_node_last_child(continued.root()), "heading")) {
      add("unclosed_block", nullptr, "a code block or an HTML element is still open at the end; close it");
    }
  }

  void add(const char* code, Node place, const std::string& message) { add_at(code, line_of(place), message); }

  void add_at(const char* code, int line, const std::string& message) {
    if (m_check.problems.size() < k_most_problems) {
      m_check.problems.push_back({code, line, line > 0 ? fmt::format("line {}: {}", line, message) : message});
    }
  }

  void refuse_size() {
    add("report_too_large", nullptr,
        fmt::format("a report may have 256 KiB, {} citations and {} quotations, and nest lists and quotes 39 deep",
                    k_most_citations, k_most_quotations));
  }

  void count(const std::string& text) {
    m_check.characters += static_cast<int>(count_characters(text));
    for (const std::string& id : ids_in(text)) {
      m_check.citations += m_by_id.contains(id) ? 1 : 0;
      m_cited.insert(id);
    }
  }

  void check_block(Node block) {
    std::set<Node> in_block_quote;
    for (Node node : nodes_under(block)) {
      if (in_block_quote.contains(cmark_node_parent(node)) ||
          (has_type_name(node, "block_quote") && !is_callout(node))) {
        in_block_quote.insert(node);
      }
      if (!has_type_name(node, "paragraph") && !has_type_name(node, "heading") && !has_type_name(node, "table_row") &&
          !has_type_name(node, "table_header")) {
        continue;
      }
      const std::string text = prose_of(node);
      const Strings ids = ids_in(text);
      check_ids(node, ids);
      check_definitions(node, text);
      if (in_block_quote.contains(node)) {
        check_block_quote(node, text);
      } else if (!has_type_name(node, "heading") || !ids.empty()) { // A title may repeat the question's words.
        for (const Quotation& quotation : quotations_in(text)) {
          check_quotation(node, quotation);
        }
      }
    }
  }

  void check_ids(Node place, const Strings& ids) {
    for (const std::string& id : ids) {
      if (!m_by_id.contains(id) && m_unknown.insert(id).second) {
        m_check.unknown.push_back(id);
        add("unknown_citation", place,
            fmt::format("[{}] is not in the evidence, which {}; cite only what is there", id,
                        m_evidence.empty() ? "is empty" : "ends at " + m_evidence.back().id));
      }
    }
  }

  /// In Markdown, "[E1]: https://..." makes a link of every [E1].
  void check_definitions(Node place, re2::StringPiece text) {
    static const RE2 definition(R"((?im)(?:\A|\n)(\[\^?E\d+\]): *(https?://\S*[^\s.,;]))");
    for (LinkedCitation link{.line = line_of(place)}; RE2::FindAndConsume(&text, definition, &link.text, &link.url);) {
      check_link(link);
    }
  }

  void check_link(const LinkedCitation& link) {
    Strings ids = ids_in(link.text);
    std::erase_if(ids, [&](const std::string& id) { return !m_by_id.contains(id); });
    const auto is_its_address = [&](const std::string& id) {
      return normalize_url(m_by_id[id]->url) == normalize_url(link.url);
    };
    if (!ids.empty() && !link.url.empty() && !link.url.starts_with('#') && std::ranges::none_of(ids, is_its_address)) {
      add_at("wrong_link", link.line,
             fmt::format("{} links to {}, which is not the address of that evidence; cite without a link",
                         shown(link.text), shown(link.url)));
    }
  }

  void check_block_quote(Node paragraph, const std::string& text) {
    static const RE2 framed(R"(^["“„«「『])");
    Node quote = cmark_node_parent(paragraph);
    Strings ids = ids_in(text);
    // In `"Words," the authors say [E1].` only what stands between the marks is quoted.
    if (const auto marked = quotations_in(text); !ids.empty() && !marked.empty() && RE2::PartialMatch(text, framed)) {
      std::ranges::for_each(marked, [&](const Quotation& quotation) { check_quotation(paragraph, quotation); });
      return;
    }
    const std::string said = quoted_in_block(cmark_node_previous(paragraph) == nullptr ? text : ".\n" + text);
    if (words_in(said).empty()) {
      return;
    }
    if (ids.empty()) {
      ids = ids_around(quote);
    }
    check_quotation(paragraph, {said, ids});
  }

  /// Those in a block quote, or else in the paragraphs next to it.
  const Strings& ids_around(Node quote) {
    const auto [entry, is_new] = m_ids_around.try_emplace(quote);
    if (is_new && (entry->second = ids_in(prose_of(quote))).empty()) {
      for (Node neighbour : {cmark_node_previous(quote), cmark_node_next(quote)}) {
        append_new(entry->second, has_type_name(neighbour, "paragraph") ? ids_in(prose_of(neighbour)) : Strings());
      }
    }
    return entry->second;
  }

  void check_quotation(Node place, const Quotation& quotation) {
    const std::size_t number = ++m_check.quotations;
    if (number == k_most_quotations + 1) {
      refuse_size();
    }
    if (number > k_most_quotations || m_check.problems.size() >= k_most_problems) {
      return;
    }
    const auto has_it = [&](const Evidence& item) { return is_quoted_from(quotation.text, item); };
    Strings ids;
    append_new(ids, quotation.ids);
    if (std::ranges::any_of(ids, [&](const std::string& id) { return m_by_id.contains(id) && has_it(*m_by_id[id]); })) {
      return;
    }
    const auto other = std::ranges::find_if(m_evidence, has_it);
    const std::string advice = other != m_evidence.end()
                                   ? "these words are in " + other->id
                                   : "quote the evidence word for word, or say it without quoting";
    add(ids.empty() ? "uncited_quotation" : "misquotation", place,
        fmt::format("the quotation {} {}; {}", shown(quotation.text),
                    ids.empty() ? "cites nothing" : "is not in " + join_some(ids), advice));
  }

  void check_findings(const std::vector<Node>& blocks) {
    // A title such as "Key findings on X" spans the whole report, so it counts only if there is no better heading.
    std::vector<Node> section = blocks_under(blocks, names_key_findings);
    if (section.empty()) {
      section = blocks_under(blocks, mentions_key_findings);
    }
    for (Node block : section) {
      if (has_type_name(block, "list")) {
        check_list(block);
      } else if (has_type_name(block, "table")) {
        for (Node row : children_of(block)) {
          check_finding(row, has_type_name(row, "table_header") ? "" : prose_of(row));
        }
      } else if (has_type_name(block, "block_quote")) {
        check_finding(block, fmt::format("{} [{}]", prose_of(block), join(ids_around(block))));
      } else if (!is_lead_in(block)) {
        check_paragraph(block);
      }
    }
    if (m_check.findings == 0) {
      add("no_key_findings", nullptr,
          R"(the report needs the heading "## Key findings", outside any code block, with a list of findings that each )"
          "cite evidence, such as [E1]");
    }
  }

  /// Markdown takes lines that start with "•" or "(1)" for one paragraph.
  void check_paragraph(Node paragraph) {
    static const RE2 bullet(R"((?i)\n\s*([•·–—→\p{So}]|[(（]\d+[)）]|\d+([、．]|[.)]\D)|finding \d))");
    std::string text = prose_of(paragraph);
    RE2::GlobalReplace(&text, bullet, "\f\\1");
    for (const std::string& finding : split(text, '\f')) {
      check_finding(paragraph, ends_in_colon(finding) && !text.ends_with(finding) ? "" : finding);
    }
  }

  /// An item that cites stands for the details under it. One that does not is a label, and they are the findings.
  void check_list(Node list) {
    for (Node item : children_of(list)) {
      std::string own;
      std::vector<Node> inner_lists;
      for (Node child : children_of(item)) {
        if (has_type_name(child, "list")) {
          inner_lists.push_back(child);
        } else {
          own += prose_of(child) + "\n";
        }
      }
      if (inner_lists.empty() || !ids_in(own).empty()) {
        check_finding(item, own);
      } else {
        std::ranges::for_each(inner_lists, [&](Node inner) { check_list(inner); });
      }
    }
  }

  void check_finding(Node place, const std::string& text) {
    if (words_in(without_citations(text)).empty()) {
      return;
    }
    ++m_check.findings;
    if (std::ranges::any_of(ids_in(text), [&](const std::string& id) { return m_by_id.contains(id); })) {
      ++m_check.grounded_findings;
    } else {
      add("uncited_finding", place,
          fmt::format(
              R"(the key finding "{}" cites no evidence; put the id that supports it in brackets, or remove it)",
              shown(text)));
    }
  }

  const std::vector<Evidence>& m_evidence;
  std::map<std::string, const Evidence*> m_by_id;
  std::map<Node, Strings> m_ids_around;
  std::set<std::string> m_cited;
  std::set<std::string> m_unknown;
  CitationCheck m_check;
};

/// A range that runs backwards or is too long gives its two ends.
Strings ids_in_bracket(re2::StringPiece inside) {
  static const RE2 id_or_range(R"((?i)\bE0*(\d+)(?: *(?:[-‐‑–—~]|\.\.\.?|to|through) *E?0*(\d+))?\b)");
  Strings ids;
  std::string first;
  for (std::string last; RE2::FindAndConsume(&inside, id_or_range, &first, &last);) {
    ids.push_back("E" + first);
    if (last.empty() || last == first) {
      continue;
    }
    if (first.size() < 9 && last.size() < 9 && std::stoi(last) - std::stoi(first) <= k_longest_range) {
      for (int number = std::stoi(first) + 1; number < std::stoi(last); ++number) {
        ids.push_back(fmt::format("E{}", number));
      }
    }
    ids.push_back("E" + last);
  }
  return ids;
}

} // namespace

std::vector<CitationMark> citation_marks(std::string_view text) {
  static const RE2 bracket(R"(([\[【［][^\[\]【】［］]*[\]】］]))");
  std::vector<CitationMark> marks;
  re2::StringPiece rest(text.data(), text.size());
  for (re2::StringPiece found; RE2::FindAndConsume(&rest, bracket, &found);) {
    if (Strings ids = ids_in_bracket(found); !ids.empty()) {
      const auto begin = static_cast<std::size_t>(found.data() - text.data());
      marks.push_back({begin, begin + found.size(), std::move(ids)});
    }
  }
  return marks;
}

std::string without_citations(const std::string& text) {
  std::string rest;
  std::size_t at = 0;
  for (const CitationMark& mark : citation_marks(text)) {
    rest += text.substr(at, mark.begin - at) + " ";
    at = mark.end;
  }
  return rest + text.substr(at);
}

CitationCheck check_citations(std::string_view body, const std::vector<Evidence>& evidence) {
  return Checker(evidence).check(body);
}

} // namespace agentd::core
