#include "agentd/setup/syntax.hpp"
#include "agentd/setup/user_file.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::setup {
namespace {

constexpr const char* k_space = " \t\r\n";

/// A member of an object or an item of a list, as offsets into the text.
struct Item {
  std::string key;
  std::size_t begin = 0;
  std::size_t value = 0;
  std::size_t end = 0;
  std::size_t comma = k_none;
};

struct Container {
  std::size_t open = 0;
  std::size_t close = 0;
  std::vector<Item> items;

  /// The last of that name, which is the one that clients use.
  const Item* find(const std::string& key) const {
    const auto found = std::find_if(items.rbegin(), items.rend(), [&](const Item& item) { return item.key == key; });
    return found == items.rend() ? nullptr : &*found;
  }
};

/// Reads JSON as people write it, and tells where its parts are, which JSON libraries do not.
class Scanner {
public:
  Scanner(const std::string& text, bool is_json5, std::string name = "")
      : m_text(text), m_is_json5(is_json5), m_name(std::move(name)) {}

  Json document() {
    if (start() == m_text.size()) {
      return {};
    }
    Json root = value(0);
    if (skip_blanks() != m_text.size()) {
      fail("expected the end of the file");
    }
    return root;
  }

  std::size_t start() {
    m_at = 0;
    return skip_blanks();
  }

  /// The deepest object or list along the path, and how many keys lead to it.
  std::pair<Container, std::size_t> descend(const Strings& path) {
    start();
    for (std::size_t depth = 0;; ++depth) {
      Container container;
      items(0, container);
      const Item* next = depth < path.size() ? container.find(path[depth]) : nullptr;
      if (next == nullptr || (m_text[next->value] != '{' && m_text[next->value] != '[')) {
        return {container, depth};
      }
      m_at = next->value;
    }
  }

private:
  [[noreturn]] void fail(std::string_view problem) const {
    const auto line = std::ranges::count(std::string_view(m_text).substr(0, m_at), '\n') + 1;
    throw bad_input("invalid_document", fmt::format("{}:{}: {}", m_name, line, problem));
  }

  std::size_t skip_blanks() {
    while (true) {
      m_at = std::min(m_text.find_first_not_of(k_space, m_at), m_text.size());
      if (m_text.compare(m_at, 2, "//") == 0) {
        m_at = m_text.find('\n', m_at);
      } else if (m_text.compare(m_at, 2, "/*") == 0) {
        const std::size_t end = m_text.find("*/", m_at + 2);
        if (end == k_none) {
          fail("this comment never ends");
        }
        m_at = end + 2;
      } else {
        return m_at;
      }
    }
  }

  bool take(char wanted) {
    const bool found = m_text[skip_blanks()] == wanted;
    m_at += found ? 1 : 0;
    return found;
  }

  bool at_quote() const { return m_text[m_at] == '"' || (m_is_json5 && m_text[m_at] == '\''); }

  std::string quoted() {
    const std::size_t begin = m_at;
    for (++m_at; m_text[m_at] != m_text[begin]; m_at += m_text[m_at] == '\\' ? 2 : 1) {
      if (m_at + 2 >= m_text.size() || m_text[m_at] == '\n') {
        fail("a closing quote is missing");
      }
    }
    const std::string token = m_text.substr(begin, ++m_at - begin);
    // JavaScript writes half of a surrogate pair without complaint, so a text that does not decode is kept as it is.
    const Json decoded = token.find('\\') == k_none ? Json() : Json::parse(token, nullptr, false);
    return decoded.is_string() ? decoded.get<std::string>() : token.substr(1, token.size() - 2);
  }

  std::string word() {
    const std::size_t begin = m_at;
    m_at = std::min(m_text.find_first_of(" \t\r\n,:[]{}/\"'", m_at), m_text.size());
    return m_text.substr(begin, m_at - begin);
  }

  std::string key() {
    const bool is_quoted = at_quote();
    std::string name = is_quoted ? quoted() : word();
    if ((!is_quoted && (!m_is_json5 || name.empty())) || !take(':')) {
      fail("expected a quoted key and a colon");
    }
    return name;
  }

  Json value(int depth) {
    if (m_text[m_at] == '{' || m_text[m_at] == '[') {
      Container unused;
      return items(depth, unused);
    }
    if (at_quote()) {
      return quoted();
    }
    std::string token = word();
    Json scalar = Json::parse(token, nullptr, false);
    if (!scalar.is_discarded()) {
      return scalar;
    }
    if (!m_is_json5 || (token.find_first_of("+-.0123456789") != 0 && token != "Infinity" && token != "NaN")) {
      fail("expected a value");
    }
    return token;
  }

  Json items(int depth, Container& container) {
    if (depth > k_max_nesting) {
      fail(fmt::format("nested more than {} levels deep", k_max_nesting));
    }
    container.open = m_at++;
    const bool is_object = m_text[container.open] == '{';
    const char closer = is_object ? '}' : ']';
    Json result = is_object ? Json::object() : Json::array();
    while (!take(closer)) {
      if (!container.items.empty() && container.items.back().comma == k_none) {
        fail(fmt::format("expected a comma or {}", closer));
      }
      Item item{.begin = m_at};
      item.key = is_object ? key() : "";
      item.value = skip_blanks();
      const Json& read = (is_object ? result[item.key] : result.emplace_back()) = value(depth + 1);
      if (!is_object && read.is_string()) {
        item.key = read;
      }
      item.end = m_at;
      item.comma = take(',') ? m_at - 1 : k_none;
      container.items.push_back(std::move(item));
    }
    container.close = m_at - 1;
    return result;
  }

  const std::string& m_text;
  bool m_is_json5;
  std::string m_name;
  std::size_t m_at = 0;
};

std::string indent_of_line(const std::string& text, std::size_t offset) {
  const std::size_t begin = text.rfind('\n', offset) + 1;
  return text.substr(begin, text.find_first_not_of(" \t", begin) - begin);
}

/// Adds what `addition` holds after the container's last item, laid out like its neighbours.
std::string append(std::string text, const Container& container, const Json& addition, const std::string& step) {
  const Item* last = container.items.empty() ? nullptr : &container.items.back();
  const bool is_one_line = text.find('\n', container.open) > container.close;
  const std::string outer = indent_of_line(text, container.open);
  std::string added;
  if (last != nullptr && is_one_line) {
    added = dump_json(addition);
    added = " " + added.substr(1, added.size() - 2);
  } else {
    const bool last_has_own_line = last != nullptr && text.find('\n', container.open) < last->begin;
    const std::string indent = last_has_own_line ? indent_of_line(text, last->begin) : outer + step;
    added = addition.dump(static_cast<int>(step.size()), step.front());
    added = replace_all(added.substr(1, added.size() - 3), "\n" + step, "\n" + indent);
  }
  added += last == nullptr ? (is_one_line ? "\n" + outer : "") : (last->comma != k_none ? "," : "");
  text.insert(text.find_last_not_of(k_space, container.close - 1) + 1, with_line_endings_of(text, added));
  return last != nullptr && last->comma == k_none ? text.insert(last->end, ",") : text;
}

std::string insert_json(const std::string& text, const Strings& path, const Json& value) {
  Scanner scanner(text, true);
  if (scanner.start() == text.size()) {
    return append_paragraph(text, dump_json(nest(path, 0, value), 2) + "\n");
  }
  const Container root = scanner.descend({}).first;
  const std::string step = root.items.empty() ? "" : indent_of_line(text, root.items.front().begin);
  const auto [container, depth] = scanner.descend(path);
  return append(text, container, nest(path, depth, value), step.empty() ? "  " : step);
}

std::string erase_json(const std::string& original, const Strings& path) {
  const auto [container, depth] = Scanner(original, true).descend(parent_of(path));
  const Item* item = container.find(path.back());
  if (item == nullptr || depth + 1 != path.size()) {
    return original;
  }
  std::string text = original;
  if (item->comma != k_none) {
    text.erase(item->comma, 1);
  }
  // The line break before it may end a comment, so it goes only if another follows.
  const bool ends_line = text[text.find_first_not_of(" \t\r", item->end)] == '\n';
  const std::size_t begin = text.find_last_not_of(ends_line ? k_space : " \t", item->begin - 1) + 1;
  text.erase(begin, item->end - begin);
  if (item->comma == k_none && item != container.items.data()) {
    text.erase(std::prev(item)->comma, 1);
  }
  const std::size_t next = text.find_first_not_of(k_space, container.open + 1);
  if (text[next] != original[container.close] || container.items.size() > 1) {
    return text;
  }
  return depth > 0 ? erase_json(text, parent_of(path)) : text.erase(container.open + 1, next - container.open - 1);
}

template <bool IsJson5>
Json parse_text(const std::string& text, const std::string& name) {
  return Scanner(text, IsJson5, name).document();
}

} // namespace

const Syntax k_json = {parse_text<false>, insert_json, erase_json};
const Syntax k_json5 = {parse_text<true>, insert_json, erase_json};

} // namespace agentd::setup
