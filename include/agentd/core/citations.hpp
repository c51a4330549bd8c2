#pragma once

#include "agentd/core/evidence.hpp"

namespace agentd::core {

struct CitationProblem {
  /// `unknown_citation`, `uncited_finding`, `no_key_findings`, `misquotation`, `uncited_quotation`, `wrong_link`,
  /// `unclosed_block` or `report_too_large`.
  std::string code;
  int line = 0;        ///< Of the body, from 1; 0 if it concerns the whole.
  std::string message; ///< Says what to change, and where.
};

/// What a report's body does with the evidence. A list of references in the body adds to no count.
struct CitationCheck {
  std::vector<CitationProblem> problems;
  Strings cited;       ///< The ids that exist and are cited, in the evidence's order.
  Strings never_cited; ///< The others that exist.
  Strings unknown;     ///< Cited, but there is no such evidence.
  Strings sections;    ///< The text of each heading.
  int citations = 0;   ///< With repeats.
  int findings = 0;
  int grounded_findings = 0; ///< Those with a citation that exists.
  int quotations = 0;
  int characters = 0;

  bool passed() const { return problems.empty(); }
};

/// Checks Markdown as its writer handed it in.
CitationCheck check_citations(std::string_view body, const std::vector<Evidence>& evidence);

/// A bracket that cites, such as "[E1, E3-E5]".
struct CitationMark {
  std::size_t begin = 0;
  std::size_t end = 0;
  Strings ids; ///< With ranges written out.
};

std::vector<CitationMark> citation_marks(std::string_view text);
std::string without_citations(const std::string& text);

void to_json(Json& out, const CitationProblem& problem);
void from_json(const Json& in, CitationProblem& problem);
void to_json(Json& out, const CitationCheck& check);
void from_json(const Json& in, CitationCheck& check);

} // namespace agentd::core
