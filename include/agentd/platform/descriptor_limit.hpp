#pragma once

#include <cstddef>

namespace agentd::platform {

/// Lets this process have `wanted` descriptors open, if its hard limit allows. Returns how many of those it may have.
std::size_t allow_descriptors(std::size_t wanted);

} // namespace agentd::platform
