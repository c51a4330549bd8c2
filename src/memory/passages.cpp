#include "agentd/memory/passages.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::memory {

bool is_utf8_text(std::string_view bytes) {
  static const RE2 characters(R"([^\x00]*)");
  return RE2::FullMatch(bytes, characters);
}

std::string plain_text(std::string_view bytes) {
  bytes.remove_prefix(bytes.starts_with(k_byte_order_mark) ? k_byte_order_mark.size() : 0);
  return replace_all(replace_all(bytes, "\r\n", "\n"), "\r", "\n");
}

std::string_view take_lines(std::string_view& text, std::size_t bytes) {
  std::string_view taken = text.substr(0, bytes);
  if (taken.size() < text.size()) {
    const std::size_t line_end = taken.rfind('\n');
    const std::size_t end = line_end != std::string_view::npos ? line_end : taken.rfind(' ');
    taken = taken.substr(0, end != std::string_view::npos ? end + 1 : bytes);
    while (taken.size() > 1 && continues_character(text[taken.size()])) {
      taken.remove_suffix(1);
    }
  }
  text.remove_prefix(taken.size());
  return taken;
}

std::size_t count_line_ends(std::string_view text) {
  return std::ranges::count(text, '\n');
}

} // namespace agentd::memory
