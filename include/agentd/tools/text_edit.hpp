#pragma once

// Changes to a file's text. A model sees and writes LF without a byte order mark; the file keeps what it had.

#include "agentd/util/text.hpp"

#include <optional>
#include <stop_token>

namespace agentd::tools {

/// With LF for CRLF, and no byte order mark.
std::string plain_text(std::string_view content);

/// Takes the first line from a text, and returns it without its ending.
std::string_view take_line(std::string_view& text);

/// A new content with the byte order mark and the usual line ending of the old one.
std::string in_style_of(std::string_view old_content, const std::string& text);

struct Replaced {
  std::string content;
  std::size_t count = 0;
  bool overlaps = false; ///< Another occurrence starts inside the first.
};

/// Replaces every occurrence of `from`, which is not empty.
Replaced replace_text(std::string_view content, std::string_view from, std::string_view to);

struct Hunk {
  Strings anchors; ///< Lines that come before it, such as a function's first.
  Strings lines;   ///< Each starts with ' ', '-' or '+'.
  bool at_end = false;
  std::optional<std::size_t> near_line; ///< From the header of a unified diff. Models miscount, so it is only a hint.
};

struct FilePatch {
  enum class Action { add, update, remove };

  Action action = Action::update;
  std::string path;
  std::string moved_to;
  std::string content; ///< Of an added file.
  std::vector<Hunk> hunks;
};

/// Reads Codex's patch format. Throws `tool_argument_invalid`, naming the line.
std::vector<FilePatch> parse_patch(std::string_view input);

/// Lines are looked for as they are, then less the spaces at their ends, then with ASCII for typographic punctuation.
/// Throws `patch_mismatch`.
std::string apply_hunks(std::string_view content, const FilePatch& patch, const std::stop_token& stop = {});

} // namespace agentd::tools
