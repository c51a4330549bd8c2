#include "agentd/core/markdown.hpp"

#include <re2/re2.h>

#include <cstdlib>
#include <mutex>
#include <utility>

#include <cmark-gfm-core-extensions.h>

namespace agentd::core {
namespace {

cmark_node* parse(std::string text) {
  // As a link's definition, "[E1]: ..." would vanish, and make one link of "[E2][E1]".
  static const RE2 definition(R"((?im)^([ >*+\d.)-]*)(\[\^?E\d+\]:))");
  RE2::GlobalReplace(&text, definition, R"(\1\\\2)");

  // Only tables: the extensions for inline text change a table that all threads share.
  static std::once_flag registered;
  std::call_once(registered, cmark_gfm_core_extensions_ensure_registered);
  const std::unique_ptr<cmark_parser, void (*)(cmark_parser*)> parser(cmark_parser_new(CMARK_OPT_VALIDATE_UTF8),
                                                                      cmark_parser_free);
  cmark_parser_attach_syntax_extension(parser.get(), cmark_find_syntax_extension("table"));
  cmark_parser_feed(parser.get(), text.data(), text.size());
  return cmark_parser_finish(parser.get());
}

void replace(cmark_node* node, cmark_node* replacement) {
  cmark_node_replace(node, replacement);
  cmark_node_free(node);
}

/// A comment is dropped: most readers of the Markdown would not see a citation in it.
void make_text_of_html(cmark_node* node) {
  static const RE2 unseen(R"((?is)<!--.*?-->|<br ?/?>)");
  std::string literal = cmark_node_get_literal(node);
  RE2::GlobalReplace(&literal, unseen, " ");
  cmark_node* text = new_text(literal);
  if (cmark_node_get_type(node) == CMARK_NODE_HTML_INLINE) {
    replace(node, text);
    return;
  }
  cmark_node* paragraph = cmark_node_new(CMARK_NODE_PARAGRAPH);
  cmark_node_append_child(paragraph, text);
  replace(node, paragraph);
}

void make_plain_link(cmark_node* node, std::vector<LinkedCitation>& linked) {
  static const RE2 ids(R"((?i)\[?(E\d+(?:[,; –-]+E\d+)*(?::[^\]]*)?)\]?)");
  if (std::string cited; RE2::FullMatch(prose_of(node), ids, &cited)) {
    linked.push_back({"[" + cited + "]", cmark_node_get_url(node), cmark_node_get_start_line(node)});
    replace(node, new_text(linked.back().text));
  } else if (cmark_node_get_type(node) == CMARK_NODE_IMAGE) {
    cmark_node* link = cmark_node_new(CMARK_NODE_LINK);
    cmark_node_set_url(link, cmark_node_get_url(node));
    cmark_node_append_child(link, new_text(cmark_node_first_child(node) == nullptr ? "image" : prose_of(node)));
    replace(node, link);
  }
}

bool is(cmark_node* node, cmark_node_type type) {
  return cmark_node_get_type(node) == type;
}

bool is_break(cmark_node* node) {
  return is(node, CMARK_NODE_SOFTBREAK) || is(node, CMARK_NODE_LINEBREAK);
}

/// Whether the line that starts with this node is in bold throughout, and cites nothing.
bool starts_title(cmark_node* node) {
  cmark_node* next = cmark_node_next(node);
  if (is(next, CMARK_NODE_TEXT) && prose_of(next) == ":") {
    next = cmark_node_next(next);
  }
  return is(node, CMARK_NODE_STRONG) && (next == nullptr || is_break(next)) &&
         prose_of(node).find('[') == std::string::npos;
}

/// Such as "**Speed:** ..." or "**Speed**: ...".
bool starts_label(cmark_node* node) {
  cmark_node* next = cmark_node_next(node);
  return is(node, CMARK_NODE_STRONG) &&
         (prose_of(node).ends_with(':') || (is(next, CMARK_NODE_TEXT) && prose_of(next).starts_with(':')));
}

/// Models write titles and labelled lines in bold with no blank line between them, which Markdown runs together.
void split_at_bold_lines(cmark_node* paragraph) {
  cmark_node* line = cmark_node_first_child(paragraph);
  if (!is(line, CMARK_NODE_STRONG)) {
    return;
  }
  cmark_node* part = paragraph;
  bool follows_title = starts_title(line);
  for (cmark_node* next = line; next != nullptr;) {
    cmark_node* node = std::exchange(next, cmark_node_next(next));
    if (is_break(node) && next != nullptr &&
        (std::exchange(follows_title, starts_title(next)) || follows_title || starts_label(next))) {
      cmark_node* earlier = std::exchange(part, cmark_node_new(CMARK_NODE_PARAGRAPH));
      cmark_node_insert_after(earlier, part);
      cmark_node_free(node);
    } else if (part != paragraph) {
      cmark_node_append_child(part, node);
    }
  }
}

} // namespace

Markdown::Markdown(std::string_view text) : m_root(parse(std::string(text)), cmark_node_free) {
  const std::vector<cmark_node*> nodes = nodes_under(root());
  // Backwards, so that no node is met after the one that held it was freed.
  for (std::size_t at = nodes.size(); at-- > 0;) {
    const cmark_node_type type = cmark_node_get_type(nodes[at]);
    if (type == CMARK_NODE_HTML_BLOCK || type == CMARK_NODE_HTML_INLINE) {
      make_text_of_html(nodes[at]);
    } else if (type == CMARK_NODE_LINK || type == CMARK_NODE_IMAGE) {
      make_plain_link(nodes[at], m_linked_citations);
    } else if (type == CMARK_NODE_PARAGRAPH && cmark_node_parent(nodes[at]) == root()) {
      split_at_bold_lines(nodes[at]);
    }
  }
}

std::string Markdown::html() const {
  const std::unique_ptr<char, void (*)(void*)> html(cmark_render_html(root(), CMARK_OPT_DEFAULT, nullptr), std::free);
  return html.get();
}

std::vector<cmark_node*> nodes_under(cmark_node* node) {
  const std::unique_ptr<cmark_iter, void (*)(cmark_iter*)> walk(cmark_iter_new(node), cmark_iter_free);
  std::vector<cmark_node*> nodes;
  while (cmark_iter_next(walk.get()) != CMARK_EVENT_DONE) {
    if (cmark_iter_get_event_type(walk.get()) == CMARK_EVENT_ENTER) {
      nodes.push_back(cmark_iter_get_node(walk.get()));
    }
  }
  return nodes;
}

std::string prose_of(cmark_node* node) {
  static const RE2 marks(R"(["“”„«»「」『』\[\]【】［］]|\B['‘])");
  std::string prose;
  for (cmark_node* part : nodes_under(node)) {
    const cmark_node_type type = cmark_node_get_type(part);
    if (type == CMARK_NODE_TEXT) {
      prose += cmark_node_get_literal(part);
    } else if (type == CMARK_NODE_CODE) {
      std::string code = cmark_node_get_literal(part);
      RE2::GlobalReplace(&code, marks, " ");
      prose += code;
    } else if (type == CMARK_NODE_SOFTBREAK || type == CMARK_NODE_LINEBREAK ||
               (type & CMARK_NODE_TYPE_MASK) == CMARK_NODE_TYPE_BLOCK) {
      prose += '\n';
    }
  }
  return std::string(trim(prose));
}

cmark_node* new_text(const std::string& text) {
  cmark_node* node = cmark_node_new(CMARK_NODE_TEXT);
  cmark_node_set_literal(node, text.c_str());
  return node;
}

void unwrap(cmark_node* node) {
  for (cmark_node* child = cmark_node_first_child(node);
       child != nullptr && cmark_node_insert_before(node, child) != 0;) {
    child = cmark_node_first_child(node);
  }
  cmark_node_free(node);
}

} // namespace agentd::core
