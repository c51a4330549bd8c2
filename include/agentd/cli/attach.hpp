#pragma once

#include "agentd/cli/verb.hpp"

namespace agentd::cli {

inline Option attach_option() {
  return {"--attach", "A text, CSV, xlsx, PDF or image file for the agents; may be repeated", Takes::values};
}

/// Throws for what can be seen to be wrong with the files of --attach without a daemon.
void check_attachments(const Invocation& invocation);

/// Uploads the files of --attach, and returns their ids.
Strings upload_attachments(Invocation& invocation);

} // namespace agentd::cli
