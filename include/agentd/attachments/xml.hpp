#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace agentd::attachments {

/// An element's opening tag. Names come without their prefix.
struct Tag {
  /// "" if it is absent.
  std::string_view attribute(std::string_view wanted) const;

  std::string_view name;
  const char** attributes = nullptr;
};

struct XmlListener {
  std::function<void(const Tag&)> on_open;

  /// `text` is what stands since the last tag.
  std::function<void(std::string_view name, const std::string& text)> on_close;
};

/// Returns what is wrong with the text, or "". A DOCTYPE is refused.
std::string parse_xml(const std::string& xml, const XmlListener& listener);

} // namespace agentd::attachments
