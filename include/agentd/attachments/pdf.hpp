#pragma once

#include "agentd/attachments/attachment.hpp"
#include "agentd/platform/environment.hpp"
#include "agentd/util/json_fwd.hpp"

#include <stop_token>

namespace agentd::attachments {

/// Reads with poppler's programs, which get a limit on time and memory, and of `environment` only PATH.
class Pdf {
public:
  /// Throws `attachment_corrupt`, `attachment_encrypted` or `tool_missing`. `attachment` must outlive it.
  Pdf(const Attachment& attachment, const platform::Environment& environment, std::stop_token stop);

  /// As many pages of the range as a tool may show, and where to go on. `offset` is within the first.
  Json extract(std::size_t first_page, std::optional<std::size_t> last_page, std::size_t offset) const;

private:
  std::string run(const std::string& program, const Strings& arguments) const;

  const Attachment& m_attachment;
  platform::Environment m_environment;
  std::stop_token m_stop;
  std::size_t m_pages = 0;
};

} // namespace agentd::attachments
