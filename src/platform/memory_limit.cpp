#include "agentd/platform/memory_limit.hpp"

#include "agentd/platform/clock.hpp"

#include <csignal>
#include <thread>

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

namespace agentd::platform {
namespace {

constexpr Millis k_interval{25};

/// Empty once the process has gone.
std::string proc_text(const fs::path& file) {
  try {
    return read_file(file).value_or("");
  } catch (const Error&) {
    return "";
  }
}

void add_children_of_thread(const fs::path& thread, Strings& pids) {
  append_new(pids, split(proc_text(thread / "children"), ' '));
}

Strings children_of(const Strings& parents) {
  Strings pids;
  for (const std::string& parent : parents) {
    std::error_code gone;
    for (fs::directory_iterator thread("/proc/" + parent + "/task", gone), end; thread != end; thread.increment(gone)) {
      add_children_of_thread(thread->path(), pids);
    }
  }
  return pids;
}

std::int64_t bytes_in(const std::string& table, const std::string& row) {
  const auto at = table.find("\n" + row + ":");
  return at == std::string::npos ? 0 : std::strtoll(&table[at + row.size() + 2], nullptr, 10) * 1024;
}

/// Files in a sandbox's own temp folders are memory too.
std::int64_t bytes_in_temp_folders(const std::string& pid) {
  std::int64_t total = 0;
  for (const std::string folder : {"/tmp", "/var/tmp", "/run", "/dev"}) {
    const std::string inner = fmt::format("/proc/{}/root{}", pid, folder);
    struct stat theirs{};
    struct stat ours{};
    struct statfs usage{};
    if (stat(inner.c_str(), &theirs) == 0 && stat(folder.c_str(), &ours) == 0 && theirs.st_dev != ours.st_dev &&
        statfs(inner.c_str(), &usage) == 0 && usage.f_type == TMPFS_MAGIC) {
      total += static_cast<std::int64_t>(usage.f_blocks - usage.f_bfree) * usage.f_bsize;
    }
  }
  return total;
}

/// Sharing out the pages that forked processes have in common is slow, so it is done only if `exactly`.
std::int64_t bytes_used(const Strings& pids, bool exactly) {
  std::int64_t own = 0;
  std::int64_t shared = 0;
  for (const std::string& pid : pids) {
    const std::string shares = exactly ? proc_text("/proc/" + pid + "/smaps_rollup") : "";
    const std::string table = shares.empty() ? proc_text("/proc/" + pid + "/status") : shares;
    own += bytes_in(table, "RssAnon") + bytes_in(table, "VmSwap");
    own += bytes_in(table, "Pss_Anon") + bytes_in(table, "SwapPss");
    shared += bytes_in(table, "RssShmem") + bytes_in(table, "Pss_Shmem");
  }
  return own + std::max(shared, bytes_in_temp_folders(pids.front())); // A mapped temp file is in both.
}

/// Returns whether it killed the program.
bool enforce(const fs::path& starting_thread, std::int64_t limit) {
  Strings launchers;
  add_children_of_thread(starting_thread, launchers);
  // Below the launcher is the sandbox's first process. It adopts all orphans, and ends them when the program ends.
  const Strings top = children_of(children_of(launchers));
  Strings all;
  for (Strings generation = top; !generation.empty(); generation = children_of(generation)) {
    append_new(all, generation);
  }
  if (all.empty() || bytes_used(all, false) <= limit || bytes_used(all, true) <= limit) {
    return false;
  }
  for (const std::string& pid : children_of(children_of(launchers))) {
    kill(std::stoi(pid), SIGKILL);
  }
  return true;
}

} // namespace

LimitedResult run_within_memory(const Command& command, std::int64_t bytes) {
  const fs::path thread = fmt::format("/proc/self/task/{}", gettid());
  if (command.launcher.empty() || !fs::exists(thread / "children")) {
    throw Error(ErrorKind::unavailable, "sandbox_failed",
                "a memory limit needs the sandbox, and a kernel with CONFIG_PROC_CHILDREN");
  }
  LimitedResult result;
  {
    const std::jthread watcher([&](const std::stop_token& ended) {
      while (pause_for(k_interval, ended)) {
        result.out_of_memory = enforce(thread, bytes) || result.out_of_memory;
      }
    });
    result.process = run_process(command);
  }
  return result;
}

} // namespace agentd::platform
