#pragma once

#include "agentd/cli/verb.hpp"

namespace agentd::cli {

inline Option attach_option() {
  return {"--attach", "A text, CSV, xlsx, PDF or image file for the agents; may be repeated", Takes::values};
}

/// Uploads the files of --attach, and returns their ids.
Strings upload_attachments(Invocation& invocation);

} // namespace agentd::cli
