#include "agentd/core/quotations.hpp"

#include "agentd/core/citations.hpp"
#include "agentd/core/words.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::core {
namespace {

constexpr std::size_t k_fewest_words = 3;

struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// The first group of each match.
std::vector<Span> spans_of(const RE2& pattern, const std::string& text) {
  std::vector<Span> spans;
  re2::StringPiece groups[2];
  for (std::size_t at = 0; pattern.Match(text, at, text.size(), RE2::UNANCHORED, groups, 2); at = spans.back().end) {
    const auto begin = static_cast<std::size_t>(groups[1].data() - text.data());
    spans.push_back({begin, begin + groups[1].size()});
  }
  return spans;
}

/// With their marks. A double mark that is never closed quotes the rest, as at the start of several paragraphs.
std::vector<Span> quoted_spans(const std::string& text) {
  static const RE2 quoted(
      R"re((\B"[^"”]*["”]?|“[^”"]*(?:"[^”"]*"[^”"]*)*["”]?|„[^“”"]*[“”"]?|«[^»]*»?|「[^」]*」?|『[^』]*』?|)re"
      R"re(‘(?:[^’]|’\b)*?’\B|\B'\pL(?:[^']|'\b)*?'\B))re");
  return spans_of(quoted, text);
}

/// Two characters of a script without spaces count as one word.
bool is_long_enough(const std::string& text) {
  std::size_t halves = 0;
  for (const std::string& word : words_in(text)) {
    halves += word.size() > 2 && count_characters(word) == 1 ? 1 : 2;
  }
  return halves >= 2 * k_fewest_words;
}

class Paragraph {
public:
  Paragraph(const std::string& text, const std::vector<Span>& quoted) : m_text(text), m_marks(citation_marks(text)) {
    static const RE2 full_stop(R"(([.!?]\s|[。！？]))");
    std::string outside = text;
    for (const Span& span : quoted) {
      outside.replace(span.begin, span.end - span.begin, span.end - span.begin, '_');
    }
    for (const Span& stop : spans_of(full_stop, outside)) {
      m_sentence_ends.push_back(past_citations(stop.end));
    }
    m_sentence_ends.push_back(text.size());
  }

  Strings ids_for(const Span& quoted) const {
    const auto end = std::ranges::upper_bound(m_sentence_ends, quoted.begin);
    const Span sentence{end == m_sentence_ends.begin() ? 0 : *std::prev(end), *end};
    for (const Span& span : {Span{quoted.begin, past_citations(quoted.end)}, sentence, Span{0, m_text.size()}}) {
      Strings ids;
      for (auto mark = first_mark_from(span.begin); mark != m_marks.end() && mark->end <= span.end; ++mark) {
        ids.insert(ids.end(), mark->ids.begin(), mark->ids.end());
      }
      if (!ids.empty()) {
        return ids;
      }
    }
    return {};
  }

private:
  std::vector<CitationMark>::const_iterator first_mark_from(std::size_t at) const {
    return std::ranges::lower_bound(m_marks, at, {}, &CitationMark::begin);
  }

  std::size_t past_citations(std::size_t at) const {
    for (auto mark = first_mark_from(at); mark != m_marks.end() && m_text.find_first_not_of(" \n,(", at) == mark->begin;
         ++mark) {
      at = mark->end;
    }
    return at;
  }

  const std::string& m_text;
  std::vector<CitationMark> m_marks;
  std::vector<std::size_t> m_sentence_ends;
};

std::string spaced_words(const std::string& text) {
  return " " + join(words_in(text), " ") + " ";
}

/// By RE2, as it knows the letter case of every script.
bool has_in_order(const std::string& text, const Strings& pieces) {
  RE2::Options options(RE2::Quiet);
  options.set_literal(true);
  options.set_case_sensitive(false);
  const std::string words = spaced_words(text);
  std::size_t at = 0;
  for (const std::string& piece : pieces) {
    re2::StringPiece found;
    if (!RE2(piece, options).Match(words, at, words.size(), RE2::UNANCHORED, &found, 1)) {
      return false;
    }
    at = found.data() + found.size() - 1 - words.data(); // The next piece starts with this space.
  }
  return true;
}

} // namespace

std::vector<Quotation> quotations_in(const std::string& paragraph) {
  const std::vector<Span> spans = quoted_spans(paragraph);
  const Paragraph surroundings(paragraph, spans);
  std::vector<Quotation> quotations;
  for (const Span& span : spans) {
    if (std::string text = without_citations(paragraph.substr(span.begin, span.end - span.begin));
        quotations.size() <= k_most_quotations && is_long_enough(text)) {
      quotations.push_back({std::move(text), surroundings.ids_for(span)});
    }
  }
  return quotations;
}

std::string quoted_in_block(const std::string& block) {
  // A short last line after a dash, or a dash and a name after the end of the quotation.
  static const RE2 attribution(R"((?i)(\n\s*(—|–|--|source:)|[.!?"”。」]\s*(—|–|--))[^\n"”]{0,100}$)");
  std::string text(trim(without_citations(block)));
  RE2::Replace(&text, attribution, "");
  return text;
}

bool is_quoted_from(const std::string& quotation, const Evidence& source) {
  static const RE2 changed_case(R"(\[(\pL)\](\pL))");
  static const RE2 omission(R"((?i)\.( ?\.){2,}|…|⋯|\[sic\])");
  std::string text = single_spaced(quotation);
  RE2::GlobalReplace(&text, changed_case, R"(\1\2)");
  RE2::GlobalReplace(&text, omission, "\n");
  Strings pieces = split(text, '\n');
  std::ranges::transform(pieces, pieces.begin(), spaced_words);
  std::erase(pieces, "  ");
  const auto has_it = [&](const std::string& said) { return has_in_order(said, pieces); };
  return has_it(source.snippet) || has_it(source.title) || std::ranges::any_of(source.other_snippets, has_it);
}

} // namespace agentd::core
