#pragma once

#include "agentd/attachments/attachment.hpp"
#include "agentd/attachments/xml.hpp"

#include <memory>

namespace agentd::attachments {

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
