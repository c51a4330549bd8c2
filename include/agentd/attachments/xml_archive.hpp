#pragma once

#include "agentd/attachments/attachment.hpp"

#include <functional>
#include <memory>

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

/// A zip file of XML parts, as office programs write. It refuses one that is encrypted, or too large once unzipped.
class XmlArchive {
public:
  explicit XmlArchive(const Attachment& attachment);
  XmlArchive(const XmlArchive&) = delete;
  XmlArchive& operator=(const XmlArchive&) = delete;
  ~XmlArchive();

  /// `part` is matched in any letter case. Throws `attachment_corrupt`.
  void parse(const std::string& part, const XmlListener& listener) const;

private:
  std::string unzip(const std::string& part) const;

  struct State;
  const Attachment& m_attachment;
  std::unique_ptr<State> m_state;
};

} // namespace agentd::attachments
