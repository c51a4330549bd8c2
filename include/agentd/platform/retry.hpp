#pragma once

#include "agentd/platform/web_request.hpp"

namespace agentd::platform {

/// How long a server asks to be left alone, if it does.
std::optional<Millis> retry_after(const WebResponse& response);

} // namespace agentd::platform
