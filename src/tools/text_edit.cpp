#include "agentd/tools/text_edit.hpp"

#include "agentd/tools/arguments.hpp"

#include <algorithm>
#include <cstring>

namespace agentd::tools {

std::string_view mark_of(std::string_view content) {
  return content.starts_with(k_byte_order_mark) ? k_byte_order_mark : "";
}

std::string_view usual_ending(std::string_view content) {
  std::ptrdiff_t balance = 0;
  for (auto at = content.find('\n'); at != std::string_view::npos; at = content.find('\n', at + 1)) {
    balance += at > 0 && content[at - 1] == '\r' ? 1 : -1;
  }
  return balance > 0 ? "\r\n" : "\n";
}

std::string plain_text(std::string_view content) {
  return replace_all(content.substr(mark_of(content).size()), "\r\n", "\n");
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0));
}

std::string_view without_trailing_space(std::string_view line) {
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

std::string in_style_of(std::string_view old_content, const std::string& text) {
  const bool has_own_endings = text.find("\r\n") != std::string::npos;
  return std::string(mark_of(text).empty() ? mark_of(old_content) : "") +
         (has_own_endings ? text : replace_all(text, "\n", usual_ending(old_content)));
}

Replaced replace_text(std::string_view content, std::string_view from, std::string_view to) {
  const std::string plain = plain_text(content);
  const std::string wanted = replace_all(from, "\r\n", "\n");
  const std::string replacement = replace_all(replace_all(to, "\r\n", "\n"), "\n", usual_ending(content));
  Replaced result{std::string(mark_of(content))};
  content.remove_prefix(result.content.size());
  // Takes from the content what stands for so many bytes of the plain text.
  const auto take = [&](std::size_t plain_bytes) {
    const std::string_view before = content;
    for (; plain_bytes > 0; --plain_bytes) {
      content.remove_prefix(content.starts_with("\r\n") ? 2 : 1);
    }
    return before.substr(0, before.size() - content.size());
  };
  std::string_view rest = plain;
  // Unlike `find`, memmem takes linear time on any text.
  while (const void* found = memmem(rest.data(), rest.size(), wanted.data(), wanted.size())) {
    const std::size_t before = static_cast<const char*>(found) - rest.data();
    if (result.count == 0) {
      const std::string_view inside = rest.substr(before + 1, 2 * wanted.size() - 2);
      result.overlaps = memmem(inside.data(), inside.size(), wanted.data(), wanted.size()) != nullptr;
    }
    result.content.append(take(before)).append(replacement);
    take(wanted.size());
    rest.remove_prefix(before + wanted.size());
    ++result.count;
    if (result.content.size() > platform::k_max_file_bytes) {
      throw Error(ErrorKind::too_large, "file_too_large", "the edit would make the file too large");
    }
  }
  result.content.append(content);
  return result;
}

} // namespace agentd::tools
