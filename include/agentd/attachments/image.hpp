#pragma once

#include "agentd/attachments/attachment.hpp"
#include "agentd/util/json_fwd.hpp"

namespace agentd::attachments {

/// Its format and size in pixels, and what EXIF says of a photo. No pixel is decoded. Throws `attachment_corrupt`.
Json image_metadata(const Attachment& attachment);

} // namespace agentd::attachments
