#pragma once

#include "agentd/api/operation.hpp"

namespace agentd::api {

/// Whether a tool is of use only in a run that has attachments.
bool needs_attachments(const Operation& tool);

} // namespace agentd::api
