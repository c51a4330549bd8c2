#pragma once

#include "agentd/util/text.hpp"

#include <memory>

struct cmark_node;

namespace agentd::core {

/// A report's text as a cmark tree. The check and the page read the same tree, so what is shown is what was checked.
/// Raw HTML is text in it, an image is a link, and a link that cites, such as "[E1](https://...)", is the citation.
class Markdown {
public:
  explicit Markdown(std::string_view text);

  cmark_node* root() const { return m_root.get(); }
  std::string html() const;

private:
  std::unique_ptr<cmark_node, void (*)(cmark_node*)> m_root;
};

/// The node and all below it, in reading order.
std::vector<cmark_node*> nodes_under(cmark_node* node);

/// Its words, with a line break between blocks. Code blocks are left out, and other code neither cites nor quotes.
std::string prose_of(cmark_node* node);

cmark_node* new_text(const std::string& text);

/// Puts a node's children in its place, and frees it.
void unwrap(cmark_node* node);

} // namespace agentd::core
