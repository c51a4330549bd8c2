#pragma once

#include "agentd/util/text.hpp"

#include <memory>

struct cmark_node;

namespace agentd::core {

struct LinkedCitation {
  std::string text; ///< In its brackets.
  std::string url;
  int line = 0;
};

/// A report's text as a cmark tree. The check and the page read the same tree, so what is shown is what was checked.
/// Raw HTML is text in it, an image is a link, and a link that cites, such as "[E1](https://...)", is the citation.
/// In a paragraph that starts in bold, each bold title or label starts a new one.
class Markdown {
public:
  explicit Markdown(std::string_view text);

  cmark_node* root() const { return m_root.get(); }
  std::string html() const;
  /// The links that were taken off citations. A reader of the Markdown can still follow them.
  const std::vector<LinkedCitation>& linked_citations() const { return m_linked_citations; }

private:
  std::unique_ptr<cmark_node, void (*)(cmark_node*)> m_root;
  std::vector<LinkedCitation> m_linked_citations;
};

/// The node and all below it, in reading order.
std::vector<cmark_node*> nodes_under(cmark_node* node);

/// Its words, with a line break between blocks. Code blocks are left out, and other code neither cites nor quotes.
std::string prose_of(cmark_node* node);

cmark_node* new_text(const std::string& text);

/// Puts a node's children in its place, and frees it.
void unwrap(cmark_node* node);

} // namespace agentd::core
