#pragma once

#include <functional>
#include <string>

namespace agentd::tools {

/// Makes a link's target absolute, or "" to leave the link out.
using LinkResolver = std::function<std::string(const std::string& target)>;

/// A page in UTF-8 as Markdown: its title, headings, paragraphs, lists, tables, links and code. The parser takes
/// quadratic time on some pages and asserts on others, so run it with `platform::compute_isolated`.
std::string html_to_text(const std::string& html, const LinkResolver& resolve);

/// Bytes in UTF-8, by their byte order mark, else the Content-Type's charset, else an HTML page's own declaration.
/// Throws `tool_execution_failed` for a charset that the system does not know.
std::string to_utf8(const std::string& bytes, const std::string& content_type);

} // namespace agentd::tools
