#include "agentd/tools/html_text.hpp"

#include "agentd/tools/arguments.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <memory_resource>
#include <span>

#include <gumbo.h>
#include <iconv.h>

namespace agentd::tools {
namespace {

constexpr std::size_t k_max_parser_bytes = 256U << 20U;
constexpr std::size_t k_max_text_bytes = 4U << 20U;
constexpr std::size_t k_deepest_indent = 8;
constexpr std::size_t k_declaration_bytes = 4096;

/// Holds the parsed tree, which Gumbo itself would free by recursion, and bounds it: misnested tags multiply nodes.
struct Arena {
  static void* allocate(void* self, std::size_t size) {
    Arena& arena = *static_cast<Arena*>(self);
    if ((arena.used += size) > k_max_parser_bytes) {
      throw std::bad_alloc();
    }
    return arena.memory.allocate(std::max<std::size_t>(size, 1));
  }

  std::pmr::monotonic_buffer_resource memory;
  std::size_t used = 0;
};

bool is_one_of(GumboTag tag, std::initializer_list<GumboTag> tags) {
  return std::ranges::find(tags, tag) != tags.end();
}

const char* attribute(const GumboElement& element, const char* name) {
  const GumboAttribute* found = gumbo_get_attribute(&element.attributes, name);
  return found != nullptr ? found->value : nullptr;
}

bool is_unread(const GumboElement& element) {
  return attribute(element, "hidden") != nullptr ||
         is_one_of(element.tag, {GUMBO_TAG_SCRIPT, GUMBO_TAG_STYLE, GUMBO_TAG_NOSCRIPT, GUMBO_TAG_SVG, GUMBO_TAG_IFRAME,
                                 GUMBO_TAG_SELECT, GUMBO_TAG_NAV});
}

bool is_heading(GumboTag tag) {
  return tag >= GUMBO_TAG_H1 && tag <= GUMBO_TAG_H6;
}

/// How many line breaks set an element apart.
std::size_t breaks_around(GumboTag tag) {
  if (is_heading(tag) || is_one_of(tag, {GUMBO_TAG_TITLE, GUMBO_TAG_P, GUMBO_TAG_PRE, GUMBO_TAG_TABLE, GUMBO_TAG_HR,
                                         GUMBO_TAG_BLOCKQUOTE, GUMBO_TAG_UL, GUMBO_TAG_OL, GUMBO_TAG_DL})) {
    return 2;
  }
  return is_one_of(tag, {GUMBO_TAG_DIV, GUMBO_TAG_BR, GUMBO_TAG_LI, GUMBO_TAG_TR, GUMBO_TAG_DT, GUMBO_TAG_DD,
                         GUMBO_TAG_SECTION, GUMBO_TAG_ARTICLE, GUMBO_TAG_MAIN, GUMBO_TAG_ASIDE, GUMBO_TAG_HEADER,
                         GUMBO_TAG_FOOTER, GUMBO_TAG_FIGURE, GUMBO_TAG_FIGCAPTION, GUMBO_TAG_CAPTION, GUMBO_TAG_FORM,
                         GUMBO_TAG_DETAILS, GUMBO_TAG_SUMMARY, GUMBO_TAG_ADDRESS})
             ? 1
             : 0;
}

template <typename Test>
bool has_child(const GumboElement& element, Test test) {
  return std::ranges::any_of(std::span(element.children.data, element.children.length), [&](const void* child) {
    const auto& node = *static_cast<const GumboNode*>(child);
    return node.type == GUMBO_NODE_ELEMENT && test(node.v.element);
  });
}

/// Whether a table's row holds data, rather than laying out the page.
bool holds_data(const GumboElement& row) {
  return !has_child(row, [](const GumboElement& cell) {
    return has_child(cell, [](const GumboElement& part) {
      return part.tag != GUMBO_TAG_P && part.tag != GUMBO_TAG_BR && breaks_around(part.tag) > 0;
    });
  });
}

/// Breaks, spaces and opening marks wait for the next word, so that an element without text leaves nothing.
class MarkdownWriter {
public:
  explicit MarkdownWriter(const LinkResolver& resolve) : m_resolve(resolve) {}

  std::string write(const GumboNode* root) {
    for (enter(root); !m_open.empty() && m_text.size() < k_max_text_bytes;) {
      const GumboVector& children = m_open.back().element->children;
      if (m_open.back().next_child == children.length) {
        leave();
      } else {
        enter(static_cast<const GumboNode*>(children.data[m_open.back().next_child++]));
      }
    }
    return std::move(m_text);
  }

private:
  struct Open {
    const GumboElement* element;
    std::size_t text_before;
    std::size_t marks_before;
    std::string closing;
    unsigned next_child = 0;
  };

  void enter(const GumboNode* node) {
    if (node->type == GUMBO_NODE_TEXT || node->type == GUMBO_NODE_WHITESPACE || node->type == GUMBO_NODE_CDATA) {
      add_text(node->v.text.text);
    } else if (node->type == GUMBO_NODE_ELEMENT && !is_unread(node->v.element)) {
      const GumboElement& element = node->v.element;
      set_apart(element.tag);
      m_open.push_back({&element, m_text.size(), m_marks.size()});
      if (m_preformatted == 0) {
        mark(element, m_open.back().closing);
      } else if (element.tag == GUMBO_TAG_BR) {
        add_text("\n");
      }
      m_preformatted += element.tag == GUMBO_TAG_PRE ? 1 : 0;
      if (is_one_of(element.tag, {GUMBO_TAG_UL, GUMBO_TAG_OL})) {
        m_list_numbers.push_back(element.tag == GUMBO_TAG_OL ? 1 : 0);
      }
    }
  }

  void mark(const GumboElement& element, std::string& closing) {
    if (is_heading(element.tag)) {
      m_marks += std::string(element.tag - GUMBO_TAG_H1 + 1, '#') + " ";
    } else if (element.tag == GUMBO_TAG_TITLE) {
      m_marks += "Title: ";
    } else if (element.tag == GUMBO_TAG_LI && !m_list_numbers.empty()) {
      m_marks.append(2 * std::min(m_list_numbers.size() - 1, k_deepest_indent), ' ');
      m_marks += m_list_numbers.back() == 0 ? "- " : std::to_string(m_list_numbers.back()++) + ". ";
    } else if (element.tag == GUMBO_TAG_PRE) {
      m_marks += "```\n";
      closing = "\n```";
    } else if (element.tag == GUMBO_TAG_CODE) {
      m_marks += closing = "`";
    } else if (element.tag == GUMBO_TAG_TR) {
      m_in_data_row = holds_data(element);
      closing = m_in_data_row ? " |" : "";
    } else if (is_one_of(element.tag, {GUMBO_TAG_TD, GUMBO_TAG_TH})) {
      add_text(m_in_data_row ? " | " : " "); // Also for an empty cell, which keeps the columns in line.
    } else if (element.tag == GUMBO_TAG_IMG && attribute(element, "alt") != nullptr) {
      add_text(attribute(element, "alt"));
    } else if (element.tag == GUMBO_TAG_A && attribute(element, "href") != nullptr) {
      const std::string target = m_resolve(attribute(element, "href"));
      m_marks += target.empty() ? "" : "[";
      closing = target.empty() ? "" : "](" + target + ")";
    }
  }

  void leave() {
    const Open& open = m_open.back();
    const GumboTag tag = open.element->tag;
    if (m_text.size() == open.text_before) {
      m_marks.resize(open.marks_before);
    } else {
      m_text.append(open.closing, open.closing.starts_with('\n') && m_text.ends_with('\n') ? 1 : 0);
    }
    m_in_data_row = m_in_data_row && tag != GUMBO_TAG_TR;
    m_preformatted -= tag == GUMBO_TAG_PRE ? 1 : 0;
    if (is_one_of(tag, {GUMBO_TAG_UL, GUMBO_TAG_OL})) {
      m_list_numbers.pop_back();
    }
    set_apart(tag);
    m_open.pop_back();
  }

  void set_apart(GumboTag tag) {
    const bool is_tight = !m_list_numbers.empty() || m_preformatted > 0;
    if (m_in_data_row && is_one_of(tag, {GUMBO_TAG_P, GUMBO_TAG_BR})) {
      m_space = true;
    } else if (tag != GUMBO_TAG_BR || m_preformatted == 0) {
      m_breaks = std::max(m_breaks, std::min<std::size_t>(breaks_around(tag), is_tight ? 1 : 2));
    }
  }

  void add_text(std::string_view text) {
    for (const char c : text) {
      if (m_preformatted == 0 && std::string_view(" \t\r\n\f").find(c) != std::string_view::npos) {
        m_space = true;
        continue;
      }
      if (!m_text.empty()) {
        m_text.append(m_breaks > 0 ? std::string(m_breaks, '\n') : m_space ? " " : "");
      }
      m_text.append(std::exchange(m_marks, "")).push_back(c);
      m_breaks = 0;
      m_space = false;
    }
  }

  const LinkResolver& m_resolve;
  std::vector<Open> m_open;
  std::vector<int> m_list_numbers; ///< The next item's, or 0 in a list with bullets.
  int m_preformatted = 0;
  bool m_in_data_row = false;
  std::string m_text;
  std::string m_marks;
  std::size_t m_breaks = 0;
  bool m_space = false;
};

std::string declared_charset(const std::string& bytes, const std::string& content_type) {
  static const RE2 in_header(R"((?i)charset\s*=\s*["']?([\w.:-]+))");
  static const RE2 in_page(R"((?i)<meta\s[^>]*charset\s*=\s*["']?([\w.:-]+))", RE2::Latin1);
  if (bytes.starts_with(k_byte_order_mark)) {
    return "utf-8";
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return "utf-16";
  }
  std::string name = "utf-8";
  if (!RE2::PartialMatch(content_type, in_header, &name) && lower(content_type).find("html") != std::string::npos) {
    RE2::PartialMatch(bytes.substr(0, k_declaration_bytes), in_page, &name);
    return lower(name).starts_with("utf-16") ? "utf-8" : lower(name); // It could not have been read in UTF-16.
  }
  return lower(name);
}

} // namespace

std::string html_to_text(const std::string& html, const LinkResolver& resolve) {
  Arena arena;
  GumboOptions options = kGumboDefaultOptions;
  options.allocator = Arena::allocate;
  options.deallocator = [](void* /*arena*/, void* /*memory*/) {};
  options.userdata = &arena;
  options.max_errors = 0;
  return MarkdownWriter(resolve).write(gumbo_parse_with_options(&options, html.data(), html.size())->root);
}

std::string to_utf8(const std::string& bytes, const std::string& content_type) {
  // Browsers read these as the wider sets that pages really use.
  static const std::map<std::string, std::string> k_meant = {
      {"iso-8859-1", "cp1252"}, {"latin1", "cp1252"},   {"us-ascii", "cp1252"}, {"gb2312", "gb18030"},
      {"gbk", "gb18030"},       {"shift_jis", "cp932"}, {"euc-kr", "cp949"},    {"ks_c_5601-1987", "cp949"},
      {"x-gbk", "gb18030"},     {"x-sjis", "cp932"},    {"utf8mb4", "utf-8"},   {"none", "utf-8"}};
  const std::string name = declared_charset(bytes, content_type);
  const iconv_t converter = iconv_open("UTF-8//IGNORE", (k_meant.contains(name) ? k_meant.at(name) : name).c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw tool_failure(fmt::format("the page is in the unknown charset \"{}\"", head(name, 40)));
  }
  std::string text(4 * bytes.size(), '\0');
  char* from = const_cast<char*>(bytes.data());
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  // It may pause after bytes that it has passed over.
  for (std::size_t before = unread + 1; unread > 0 && unread < before;) {
    before = unread;
    iconv(converter, &from, &unread, &to, &room);
  }
  iconv_close(converter);
  text.resize(text.size() - room);
  return text.substr(text.starts_with(k_byte_order_mark) ? 3 : 0);
}

} // namespace agentd::tools
