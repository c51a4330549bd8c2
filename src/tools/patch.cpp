#include "agentd/tools/patch.hpp"

#include "agentd/tools/arguments.hpp"
#include "agentd/tools/text_edit.hpp"

#include <algorithm>
#include <cctype>
#include <span>

namespace agentd::tools {
namespace {

constexpr std::size_t k_quoted_bytes = 1000;

std::string with_ascii_punctuation(std::string_view line) {
  static const std::pair<const char*, Strings> k_alike[] = {
      {"-", {"\u2010", "\u2011", "\u2012", "\u2013", "\u2014", "\u2015", "\u2212"}},
      {"'", {"\u2018", "\u2019", "\u201A", "\u201B"}},
      {"\"", {"\u201C", "\u201D", "\u201E", "\u201F"}},
      {" ", {"\u00A0", "\u2002", "\u2003", "\u2007", "\u2009", "\u200A", "\u202F", "\u3000"}}};
  std::string text(line);
  if (line.find_first_of("\xC2\xE2\xE3") != std::string_view::npos) {
    for (const auto& [ascii, others] : k_alike) {
      for (const std::string& other : others) {
        text = replace_all(text, other, ascii);
      }
    }
  }
  return std::string(trim(text));
}

using Likeness = bool (*)(std::string_view, std::string_view);

constexpr Likeness k_strictest_first[] = {
    [](std::string_view a, std::string_view b) { return a == b; },
    [](std::string_view a, std::string_view b) { return without_trailing_space(a) == without_trailing_space(b); },
    [](std::string_view a, std::string_view b) { return trim(a) == trim(b); },
    [](std::string_view a, std::string_view b) { return with_ascii_punctuation(a) == with_ascii_punctuation(b); }};

/// As "class A" stands for "class A(Base):", and not for "class Ant:".
bool is_start_of(std::string_view start, std::string_view line) {
  start = trim(start);
  line = trim(line);
  return line.size() > start.size() && line.starts_with(start) && line[start.size()] != '_' &&
         std::isalnum(static_cast<unsigned char>(line[start.size()])) == 0;
}

/// Goes through a file once, from hunk to hunk.
class Patcher {
public:
  Patcher(std::string_view content, std::string path, std::stop_token stop)
      : m_path(std::move(path)), m_stop(std::move(stop)), m_ending(usual_ending(content)), m_result(mark_of(content)) {
    content.remove_prefix(m_result.size());
    m_lacks_last_ending = !content.empty() && !content.ends_with('\n');
    m_content = content;
    while (!content.empty()) {
      m_lines.push_back(take_line(content));
    }
  }

  void apply(const Hunk& hunk) {
    std::size_t from = m_next;
    for (const std::string& anchor : hunk.anchors) {
      if (const auto found = find_anchor(anchor, from)) {
        from = *found + 1;
      } else if (!contains(m_anchors, anchor)) { // Else this hunk is in the same class or function as the last.
        fail("the line after @@", anchor);
      }
    }
    m_anchors = hunk.anchors;
    std::span<const std::string> lines = hunk.lines;
    std::optional<std::size_t> start = place(hunk, lines, from);
    // A blank line that only sets hunks apart reads as context.
    while (!start && lines.size() > 1 && lines.back() == " ") {
      lines = lines.first(lines.size() - 1);
      start = place(hunk, lines, from);
    }
    if (!start) {
      fail("these lines", join(old_lines(hunk.lines), "\n"));
    }
    copy_until(*start);
    for (const std::string& line : lines) {
      if (line.front() == '+') {
        m_result.append(line, 1).append(m_ending);
      } else if (line.front() == '-') {
        ++m_next;
      } else {
        copy_until(m_next + 1);
      }
    }
  }

  std::string finish() {
    copy_until(m_lines.size());
    if (m_lacks_last_ending && m_result.ends_with('\n')) {
      m_result.resize(m_result.size() - (m_result.ends_with("\r\n") ? 2 : 1));
    }
    return std::move(m_result);
  }

private:
  static Strings old_lines(std::span<const std::string> lines) {
    Strings old;
    for (const std::string& line : lines) {
      if (line.front() != '+') {
        old.push_back(line.substr(1));
      }
    }
    return old;
  }

  std::optional<std::size_t> place(const Hunk& hunk, std::span<const std::string> lines, std::size_t from) const {
    const Strings wanted = old_lines(lines);
    if (wanted.empty()) {
      const bool is_vague = hunk.anchors.empty() ? hunk.near_line.value_or(SIZE_MAX) < m_lines.size() : from == m_next;
      if (is_vague && !hunk.at_end) {
        throw invalid_argument(fmt::format("a hunk that only adds to {} needs lines of context to place it", m_path));
      }
      return hunk.anchors.empty() || hunk.at_end ? m_lines.size() : from;
    }
    const auto found = find(wanted, from, hunk.at_end, hunk.near_line.value_or(0));
    // The hunk may repeat its anchor as its first line.
    return found || from == m_next ? found : find(wanted, from - 1, hunk.at_end);
  }

  std::optional<std::size_t> find_anchor(const std::string& anchor, std::size_t from) const {
    std::optional<std::size_t> found = find({anchor}, from, false);
    for (std::size_t at = from; !found && at < m_lines.size(); ++at) {
      found = is_start_of(anchor, m_lines[at]) ? std::optional(at) : std::nullopt;
    }
    return found;
  }

  /// Of the places that fit best, the nearest to a line that is counted from 1.
  std::optional<std::size_t> find(const Strings& wanted, std::size_t from, bool at_end, std::size_t near = 0) const {
    if (from + wanted.size() > m_lines.size()) {
      return std::nullopt;
    }
    const std::size_t last = m_lines.size() - wanted.size();
    for (const Likeness alike : k_strictest_first) {
      std::optional<std::size_t> best;
      // Past the mirror image of the best place, none is nearer.
      for (std::size_t at = at_end ? last : from; at <= last && (!best || *best + at + 2 < 2 * near); ++at) {
        throw_if_stopped(m_stop);
        best = std::equal(wanted.begin(), wanted.end(), &m_lines[at], alike) ? at : best;
      }
      if (best) {
        return best;
      }
    }
    return std::nullopt;
  }

  std::size_t start_of(std::size_t line) const {
    return line < m_lines.size() ? m_lines[line].begin() - m_content.begin() : m_content.size();
  }

  /// Lines that stay keep their own endings.
  void copy_until(std::size_t line) {
    if (line > m_next) {
      m_result.append(m_content.substr(start_of(m_next), start_of(line) - start_of(m_next)));
      m_result.append(m_result.ends_with('\n') ? "" : m_ending);
      m_next = line;
    }
  }

  [[noreturn]] void fail(std::string_view what, const std::string& text) const {
    throw conflict("patch_mismatch",
                   fmt::format("No file was changed. Read {} again, as it does not have {}{}:\n{}", m_path, what,
                               m_next == 0 ? "" : fmt::format(" below line {}, where the previous hunk ends", m_next),
                               head(text, k_quoted_bytes)));
  }

  std::string m_path;
  std::stop_token m_stop;
  std::string_view m_ending;
  std::string m_result;
  std::vector<std::string_view> m_lines;
  std::string_view m_content;
  bool m_lacks_last_ending = false;
  std::size_t m_next = 0;
  Strings m_anchors; ///< Of the last hunk.
};

} // namespace

std::string apply_hunks(std::string_view content, const FilePatch& patch, const std::stop_token& stop) {
  Patcher patcher(content, patch.path, stop);
  for (const Hunk& hunk : patch.hunks) {
    patcher.apply(hunk);
  }
  return patcher.finish();
}

} // namespace agentd::tools
