#include "agentd/platform/descriptor_limit.hpp"

#include <algorithm>

#include <sys/resource.h>

namespace agentd::platform {

std::size_t allow_descriptors(std::size_t wanted) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{std::min<rlim_t>(wanted, limit.rlim_max), limit.rlim_max};
  if (raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0) {
    limit = raised;
  }
  return std::min<rlim_t>(wanted, limit.rlim_cur);
}

} // namespace agentd::platform
