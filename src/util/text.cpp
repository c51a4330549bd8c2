#include "agentd/util/text.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <unordered_set>

namespace agentd {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at <= to.size(); ++at) {
      const std::size_t replaced = diagonal + (c == to[at - 1] ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

} // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view k_space = " \t\r\n";
  const auto first = text.find_first_not_of(k_space);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(k_space) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

Strings split(std::string_view text, char separator) {
  Strings pieces;
  while (!text.empty()) {
    const std::size_t size = std::min(text.find(separator), text.size());
    if (size > 0) {
      pieces.emplace_back(text.substr(0, size));
    }
    text.remove_prefix(std::min(size + 1, text.size()));
  }
  return pieces;
}

std::string join(const Strings& items, std::string_view separator) {
  std::string result;
  for (const std::string& item : items) {
    result.append(&item == items.data() ? "" : separator).append(item);
  }
  return result;
}

std::string join_some(const Strings& items, std::size_t most) {
  if (items.size() <= most) {
    return join(items);
  }
  const Strings some(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(most));
  return fmt::format("{} and {} more", join(some), items.size() - most);
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string head(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) {
    return std::string(text);
  }
  while (bytes > 0 && continues_character(text[bytes])) {
    --bytes;
  }
  return std::string(text.substr(0, bytes)) + "...";
}

std::string tail(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) {
    return std::string(text);
  }
  text.remove_prefix(text.size() - bytes);
  while (!text.empty() && continues_character(text.front())) {
    text.remove_prefix(1);
  }
  return "..." + std::string(text);
}

std::string first_line(std::string_view text) {
  text = trim(text);
  return std::string(trim(text.substr(0, text.find('\n'))));
}

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const auto next = at + 1 < text.size() ? static_cast<unsigned char>(text[at + 1]) : 0U;
    if (byte == 0xC2 && next >= 0x80 && next <= 0x9F) {
      result += fmt::format("\\u{:04x}", next); // The C1 controls, which some terminals obey too.
      ++at;
    } else if ((byte < 0x20 && byte != '\n' && byte != '\t' && !(byte == '\r' && next == '\n')) || byte == 0x7F) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += text[at];
    }
  }
  return result;
}

std::string printable_line(std::string_view text) {
  return printable(replace_all(replace_all(replace_all(text, "\r\n", " "), "\n", " "), "\t", " "));
}

std::string shell_quote(std::string_view word) {
  constexpr std::string_view k_plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@";
  if (!word.empty() && word.find_first_not_of(k_plain) == std::string_view::npos) {
    return std::string(word);
  }
  return "'" + replace_all(word, "'", "'\\''") + "'";
}

std::string unknown_name(std::string_view what, std::string_view name, const Strings& known) {
  const std::string shown = head(name, 80);
  const std::string wanted = lower(shown);
  const std::string* nearest = nullptr;
  std::size_t least = std::string::npos;
  for (const std::string& candidate : known) {
    const std::string spelled = lower(candidate);
    // An abbreviation such as "paths" is nearer to "allowed_paths" than its edit distance says.
    const bool abbreviates = wanted.size() > 3 && spelled.find(wanted) != std::string::npos;
    const std::size_t distance = std::min(edit_distance(wanted, spelled), abbreviates ? 2 : std::string::npos);
    if (distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  const std::string message = fmt::format("unknown {} \"{}\"", what, shown);
  return nearest == nullptr ? message : fmt::format("{}; did you mean \"{}\"?", message, *nearest);
}

std::string fill_template(std::string_view pattern, const std::map<std::string, std::string>& values) {
  std::string result;
  for (auto open = pattern.find("{{"); open != std::string_view::npos; open = pattern.find("{{")) {
    const auto close = pattern.find("}}", open);
    result.append(pattern.substr(0, open)).append(values.at(std::string(pattern.substr(open + 2, close - open - 2))));
    pattern.remove_prefix(close + 2);
  }
  return result.append(pattern);
}

bool contains(const Strings& items, std::string_view item) {
  return std::ranges::find(items, item) != items.end();
}

void append_new(Strings& items, const Strings& more) {
  std::unordered_set<std::string> present(items.begin(), items.end());
  for (const std::string& item : more) {
    if (present.insert(item).second) {
      items.push_back(item);
    }
  }
}

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

std::size_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, std::not_fn(continues_character));
}

std::string upper(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  return text;
}

std::string quoted_lines(std::string_view text) {
  return "> " + replace_all(printable(replace_all(text, "\r\n", "\n")), "\n", "\n> ");
}

} // namespace agentd
