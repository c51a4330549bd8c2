#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

#include <sys/types.h>

namespace agentd::platform {

/// The hidden first argument that makes the binary a supervisor.
constexpr const char* k_supervise_verb = "__supervise";

/// How long a child has between SIGTERM and SIGKILL.
constexpr std::chrono::seconds k_grace_period{2};

/// As a shell has it.
constexpr int k_cannot_run = 126;

/// Runs `arguments` (the parent's pid, a program's path, its argv) and ends the way the program did. A process
/// group misses children that call setsid, so the supervisor adopts every orphan below it and kills them all when the
/// program ends, when it gets SIGTERM, or when its parent dies. In a sandbox it is `run_init`.
int supervise(char** arguments);

/// Collects the children that have ended, without waiting. Stops at `program`, and returns its wait status.
std::optional<int> collect_children(pid_t program);

/// Waits, for no longer than ending them can take, until no supervised program runs in this folder. After a crash the
/// old daemon's agents are still in their grace period.
void wait_until_unsupervised(const std::filesystem::path& folder);

} // namespace agentd::platform
