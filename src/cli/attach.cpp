#include "agentd/cli/attach.hpp"

#include "agentd/util/error.hpp"

namespace agentd::cli {

Strings upload_attachments(Invocation& invocation) {
  if (invocation.has("attach")) {
    throw bad_input("not_supported", "attachments are not supported");
  }
  return {};
}

} // namespace agentd::cli
