#include "agentd/tools/arguments.hpp"
#include "agentd/tools/patch.hpp"
#include "agentd/tools/text_edit.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

namespace agentd::tools {
namespace {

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

} // namespace agentd::tools
