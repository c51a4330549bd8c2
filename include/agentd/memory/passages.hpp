#pragma once

#include "agentd/util/text.hpp"

namespace agentd::memory {

/// A piece of a file.
struct Passage {
  std::string file;
  std::size_t line = 0; ///< Its first, from 1.
  std::string text;
};

bool is_utf8_text(std::string_view bytes);

/// Without a byte order mark, and with "\n" between lines.
std::string plain_text(std::string_view bytes);

/// Takes from `text` as many whole lines as fit in `bytes`; of a first line that does not fit, its start.
std::string_view take_lines(std::string_view& text, std::size_t bytes);

std::size_t count_line_ends(std::string_view text);

} // namespace agentd::memory
