#include "agentd/attachments/text.hpp"

#include "agentd/attachments/limits.hpp"

#include <algorithm>
#include <cerrno>
#include <memory>

#include <iconv.h>

namespace agentd::attachments {
namespace {

struct Decoded {
  std::string text; ///< Up to the first bytes that do not fit.
  bool whole = false;
};

Decoded decode(std::string bytes, const std::string& encoding) {
  const iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw bad_input("invalid_argument", fmt::format("\"{}\" is not an encoding; try windows-1252, gb18030 or shift_jis",
                                                    head(encoding, 40)));
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  Decoded decoded;
  std::array<char, 65536> buffer{};
  char* from = bytes.data();
  std::size_t unread = bytes.size();
  for (bool is_full = true; is_full;) {
    char* to = buffer.data();
    std::size_t room = buffer.size();
    is_full = iconv(converter.get(), &from, &unread, &to, &room) == static_cast<std::size_t>(-1) && errno == E2BIG;
    decoded.text.append(buffer.data(), to);
  }
  decoded.whole = unread == 0;
  return decoded;
}

} // namespace

std::string marked_encoding(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
    return "UTF-32";
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return "UTF-16";
  }
  return bytes.starts_with(k_byte_order_mark) ? "UTF-8" : "";
}

std::string read_text(const Attachment& attachment, const std::string& encoding) {
  std::string bytes = attachment.bytes();
  const std::string marked = marked_encoding(bytes);
  const std::string used = !marked.empty() ? marked : encoding.empty() ? "UTF-8" : encoding;
  auto [text, whole] = decode(std::move(bytes), used);
  text = replace_all(std::string_view(text).substr(text.starts_with(k_byte_order_mark) ? k_byte_order_mark.size() : 0),
                     "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  if (whole) {
    return std::move(text);
  }
  const std::string problem = fmt::format("line {} is not valid {}", std::ranges::count(text, '\n') + 1, used);
  throw marked.empty()
      ? bad_input("wrong_encoding",
                  fmt::format("in {}, {}; name its `encoding`, such as windows-1252, gb18030 or shift_jis",
                              attachment.name, problem))
      : attachment.corrupt(problem);
}

void check_text(const Attachment& attachment) {
  const std::string bytes = attachment.bytes();
  if (!marked_encoding(bytes).empty()) {
    read_text(attachment, "");
  } else if (bytes.find('\0') != std::string::npos) {
    throw attachment.corrupt(
        "it has NUL bytes, so it is binary, or UTF-16 without a byte order mark; save it as UTF-8");
  }
}

std::string_view page_of(std::string_view text, std::size_t offset) {
  if (offset > text.size() || (offset < text.size() && continues_character(text[offset]))) {
    throw bad_input("invalid_argument", "`offset` must be 0 or the next_offset of an earlier call");
  }
  text.remove_prefix(offset);
  if (text.size() <= k_page_bytes) {
    return text;
  }
  std::size_t size = text.rfind('\n', k_page_bytes - 1) + 1;
  if (size < k_page_bytes / 2) {
    for (size = k_page_bytes; size > 1 && continues_character(text[size]);) {
      --size;
    }
  }
  return text.substr(0, size);
}

} // namespace agentd::attachments
