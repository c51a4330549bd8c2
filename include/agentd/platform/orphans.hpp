#pragma once

#include "agentd/util/text.hpp"

namespace agentd::platform {

/// The pids of the processes that run `program` and were started with this "NAME=value". A killed daemon's children
/// can be found so.
Strings processes_marked(std::string_view program, const std::string& variable);

} // namespace agentd::platform
