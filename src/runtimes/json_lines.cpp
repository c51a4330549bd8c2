#include "agentd/runtimes/json_lines.hpp"

#include "agentd/util/json.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::runtimes {
namespace {

constexpr std::size_t k_longest_line = 2U << 20U;
constexpr std::size_t k_most_values = 50'000; // A parsed value takes far more memory than its text.
constexpr auto k_none = std::string_view::npos;

/// A program that cuts a text in the middle of a character prints half of it, which the parser refuses.
Json parse_leniently(std::string& text) {
  if (Json value = Json::parse(text, nullptr, false); !value.is_discarded()) {
    return value;
  }
  static const RE2 surrogate(R"(\\u[dD][89a-fA-F][0-9a-fA-F]{2})");
  std::ranges::replace_if(text, [](unsigned char byte) { return byte >= 0x80; }, '?');
  RE2::GlobalReplace(&text, surrogate, R"(\\ufffd)");
  return Json::parse(text, nullptr, false);
}

} // namespace

void JsonLines::read(std::string_view chunk) {
  for (skip_to_object(chunk); !chunk.empty(); skip_to_object(chunk)) {
    const std::size_t end = chunk.find('\n');
    std::string_view part = chunk.substr(0, end);
    while (!part.empty() && m_line.place != Place::skipped_line) {
      m_line.place == Place::string ? read_string(part) : read_structure(part);
      if (m_line.depth > k_max_nesting || m_line.values > k_most_values || m_line.text.size() > k_longest_line) {
        m_line = {.place = Place::skipped_line};
      }
    }
    if (end == k_none) {
      return;
    }
    finish_line();
    chunk.remove_prefix(end + 1);
  }
}

void JsonLines::finish_line() {
  Line line = std::exchange(m_line, {});
  if (line.place == Place::structure && line.depth == 0) {
    if (const Json object = parse_leniently(line.text); object.is_object()) {
      m_on_object(object);
    }
  }
}

void JsonLines::skip_to_object(std::string_view& chunk) {
  if (chunk.empty() || m_line.place == Place::structure || m_line.place == Place::string) {
    return;
  }
  const auto starts_line = [&](std::size_t at) {
    return at == 0 ? m_line.place == Place::line_start : chunk[at - 1] == '\n';
  };
  // Looking for braces passes over plain lines far faster than looking for line breaks.
  std::size_t brace = chunk.find('{');
  while (brace != k_none && !starts_line(brace)) {
    brace = chunk.find('{', chunk.find('\n', brace));
  }
  m_line.place = brace != k_none ? Place::structure : chunk.ends_with('\n') ? Place::line_start : Place::skipped_line;
  chunk.remove_prefix(std::min(brace, chunk.size()));
}

void JsonLines::read_structure(std::string_view& part) {
  std::size_t size = 0;
  while (size < part.size() && m_line.place == Place::structure && m_line.depth <= k_max_nesting) {
    const char c = part[size++];
    m_line.depth += c == '{' || c == '[' ? 1 : c == '}' || c == ']' ? -1 : 0;
    m_line.values += c == '{' || c == '[' || c == ',' ? 1 : 0;
    m_line.place = c == '"' ? Place::string : Place::structure;
  }
  m_line.text += part.substr(0, size);
  m_line.string_start = m_line.text.size();
  part.remove_prefix(size);
}

void JsonLines::read_string(std::string_view& part) {
  const std::size_t quote = part.find('"');
  const std::string_view text = part.substr(0, quote);
  const std::size_t backslashes = text.size() - (text.find_last_not_of('\\') + 1);
  const bool escaping = (backslashes % 2 == 1) != (backslashes == text.size() && m_line.escaping);
  const std::size_t size = quote != k_none && escaping ? quote + 1 : text.size();

  // One byte too many is kept, which tells close_string to cut.
  m_line.text += part.substr(0, std::min(size, k_longest_string + 1 - (m_line.text.size() - m_line.string_start)));
  m_line.escaping = escaping && quote == k_none;
  part.remove_prefix(quote == k_none ? part.size() : quote + 1);
  if (quote != k_none && !escaping) {
    close_string();
  }
}

void JsonLines::close_string() {
  std::string& text = m_line.text;
  if (std::size_t end = m_line.string_start + k_longest_string; text.size() > end) {
    constexpr std::size_t k_longest_escape = 6;
    if (const std::size_t backslash = text.rfind('\\', end);
        backslash != k_none && end - backslash < k_longest_escape) {
      end = text.find_last_not_of('\\', backslash) + 1;
    }
    text = head(text, end);
  }
  text += '"';
  m_line.place = Place::structure;
}

} // namespace agentd::runtimes
