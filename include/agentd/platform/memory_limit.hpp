#pragma once

#include "agentd/platform/process.hpp"

namespace agentd::platform {

struct LimitedResult {
  ProcessResult process;
  bool out_of_memory = false;
};

/// Runs a command that has a sandbox as its launcher, and kills it once its processes and its temp folders together
/// use more than `bytes`. It measures, since RLIMIT_AS and RLIMIT_DATA count space that V8, Go, the JVM and sanitizers
/// only reserve, and few users may make a cgroup.
LimitedResult run_within_memory(const Command& command, std::int64_t bytes);

} // namespace agentd::platform
