#pragma once

// Changes to a file's text. A model sees and writes LF without a byte order mark; the file keeps what it had.

#include "agentd/util/text.hpp"

namespace agentd::tools {

/// The byte order mark that a content starts with, or "".
std::string_view mark_of(std::string_view content);

/// The ending that most of its lines have.
std::string_view usual_ending(std::string_view content);

/// With LF for CRLF, and no byte order mark.
std::string plain_text(std::string_view content);

/// Takes the first line from a text, and returns it without its ending.
std::string_view take_line(std::string_view& text);

std::string_view without_trailing_space(std::string_view line);

/// A new content with the byte order mark and the usual line ending of the old one.
std::string in_style_of(std::string_view old_content, const std::string& text);

struct Replaced {
  std::string content;
  std::size_t count = 0;
  bool overlaps = false; ///< Another occurrence starts inside the first.
};

/// Replaces every occurrence of `from`, which is not empty.
Replaced replace_text(std::string_view content, std::string_view from, std::string_view to);

} // namespace agentd::tools
