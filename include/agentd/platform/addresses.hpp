#pragma once

#include "agentd/util/text.hpp"

#include <stop_token>

namespace agentd::platform {

/// Whether an IPv4 or IPv6 address in its usual spelling, without brackets, is one of the public internet's.
bool is_public_address(const std::string& address);

/// A host's addresses in their usual spelling. Empty if it has none, or after a stop.
Strings resolve_host(const std::string& host, const std::stop_token& stop);

} // namespace agentd::platform
