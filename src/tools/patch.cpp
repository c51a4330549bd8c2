#include "agentd/tools/patch.hpp"

#include "agentd/tools/arguments.hpp"
#include "agentd/tools/text_edit.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <span>

namespace agentd::tools {
namespace {

constexpr std::size_t k_quoted_bytes = 1000;

std::string_view without_trailing_space(std::string_view line) {
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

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

/// Reads a patch's lines between its first and its last.
class PatchReader {
public:
  void read(std::string_view line, std::size_t number) {
    m_number = number;
    // In a hunk, a line that starts with a space is context, whatever follows.
    if (says_nothing(line) || read_header(is_in(FilePatch::Action::update) ? line : trim(line))) {
      return;
    }
    if (is_in(FilePatch::Action::update)) {
      read_hunk_line(line);
    } else if (is_in(FilePatch::Action::add) && line.starts_with('+')) {
      m_files.back().content.append(std::exchange(m_blank_lines, 0), '\n').append(line.substr(1)).append("\n");
    } else if (trim(line).empty()) {
      ++m_blank_lines;
    } else {
      fail(is_in(FilePatch::Action::add) ? R"(every line of an added file must start with "+")"
                                         : R"(expected "*** Add File: ", "*** Update File: " or "*** Delete File: ")");
    }
  }

  std::vector<FilePatch> finish() {
    if (m_files.empty()) {
      throw invalid_argument("the patch names no file");
    }
    for (const FilePatch& file : m_files) {
      const bool is_idle = file.action == FilePatch::Action::update && file.hunks.empty() && file.moved_to.empty();
      if (is_idle || std::ranges::any_of(file.hunks, [](const Hunk& hunk) { return hunk.lines.empty(); })) {
        throw invalid_argument(fmt::format("the patch has an empty hunk, or none, for {}", file.path));
      }
    }
    return std::move(m_files);
  }

private:
  bool is_in(FilePatch::Action action) const { return !m_files.empty() && m_files.back().action == action; }

  /// Between two patches that were sent as one, or out of habit from other formats.
  bool says_nothing(std::string_view line) const {
    line = without_trailing_space(line);
    return line == "*** Begin Patch" || line == "*** End Patch" || line == "\\ No newline at end of file" ||
           (line == "*** End of File" && is_in(FilePatch::Action::add));
  }

  std::string path_in(std::string_view header) const {
    const std::string_view path = trim(header.substr(header.find(':') + 1));
    if (path.empty() || path.ends_with('/') || path.find('\0') != std::string_view::npos) {
      fail("a file's path must follow the colon");
    }
    return std::string(path);
  }

  bool read_header(std::string_view line) {
    using enum FilePatch::Action;
    for (const auto& [start, action] :
         {std::pair{"*** Add File:", add}, {"*** Update File:", update}, {"*** Delete File:", remove}}) {
      if (line.starts_with(start)) {
        m_files.push_back({action, path_in(line)});
        m_blank_lines = 0;
        return true;
      }
    }
    return false;
  }

  void read_hunk_line(std::string_view line) {
    std::vector<Hunk>& hunks = m_files.back().hunks;
    const bool is_open = !hunks.empty() && !hunks.back().at_end;
    if (line.starts_with("*** Move to:") && hunks.empty()) {
      m_files.back().moved_to = path_in(line);
    } else if (without_trailing_space(line) == "*** End of File" && is_open) {
      hunks.back().at_end = true;
      m_blank_lines = 0;
    } else if (line.starts_with("@@")) {
      if (!is_open || !hunks.back().lines.empty()) {
        hunks.emplace_back();
      }
      read_hunk_header(std::string(line), hunks.back());
    } else if (line.find_first_of(" +-") == 0 || (line.empty() && is_open)) {
      add_line(line, is_open ? hunks.back() : hunks.emplace_back());
    } else if (!line.empty()) {
      fail(R"(every line of a hunk must start with " " (context), "-" or "+")");
    }
  }

  void read_hunk_header(const std::string& line, Hunk& hunk) {
    static const RE2 numbered(R"(@@ *-(\d{1,9})[ ,+\d]*@@.*)");
    static const RE2 anchored(R"(@@ ?(.*?)(?: *@@)?\s*)");
    m_blank_lines = 0;
    std::string anchor;
    if (unsigned number = 0; RE2::FullMatch(line, numbered, &number)) {
      hunk.near_line = number;
    } else if (RE2::FullMatch(line, anchored, &anchor) && !contains({"", "..."}, std::string(trim(anchor)))) {
      hunk.anchors.push_back(std::move(anchor));
    }
  }

  /// An empty line at the end of a hunk that only adds is no context: it would draw the hunk to any blank line.
  void add_line(std::string_view line, Hunk& hunk) {
    const auto adds = [](const std::string& earlier) { return earlier.front() == '+'; };
    if (line.empty() && (m_blank_lines > 0 || std::ranges::all_of(hunk.lines, adds))) {
      ++m_blank_lines;
      return;
    }
    hunk.lines.insert(hunk.lines.end(), std::exchange(m_blank_lines, 0), " ");
    hunk.lines.emplace_back(line.empty() ? " " : line);
  }

  [[noreturn]] void fail(std::string_view problem) const {
    throw invalid_argument(fmt::format("line {} of the patch: {}", m_number, problem));
  }

  std::vector<FilePatch> m_files;
  std::size_t m_number = 0;
  std::size_t m_blank_lines = 0;
};

} // namespace

std::vector<FilePatch> parse_patch(std::string_view input) {
  const std::string plain = plain_text(input);
  std::vector<std::string_view> lines;
  for (std::string_view rest = trim(plain); !rest.empty();) {
    lines.push_back(take_line(rest));
  }
  // Models wrap it in a here-document, or in a fence.
  const std::size_t wrapping =
      lines.size() > 3 && (lines[0].find("<<") != std::string_view::npos || lines[0].starts_with("```")) ? 1 : 0;
  if (lines.size() < 2 || trim(lines[wrapping]) != "*** Begin Patch" ||
      trim(lines[lines.size() - 1 - wrapping]) != "*** End Patch") {
    throw invalid_argument(R"(a patch must start with the line "*** Begin Patch" and end with "*** End Patch")");
  }
  PatchReader reader;
  for (std::size_t at = wrapping + 1; at + wrapping + 1 < lines.size(); ++at) {
    reader.read(lines[at], at + 1);
  }
  return reader.finish();
}

std::string apply_hunks(std::string_view content, const FilePatch& patch, const std::stop_token& stop) {
  Patcher patcher(content, patch.path, stop);
  for (const Hunk& hunk : patch.hunks) {
    patcher.apply(hunk);
  }
  return patcher.finish();
}

} // namespace agentd::tools
