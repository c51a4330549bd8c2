#include "agentd/platform/supervisor.hpp"

#include "agentd/platform/files.hpp"
#include "agentd/platform/sandbox_init.hpp"
#include "agentd/util/text.hpp"

#include <csignal>
#include <cstdio>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace agentd::platform {
namespace {

/// The parent of a process, or 0 if the process has gone.
pid_t parent_of(const fs::path& process) {
  try {
    // The line is "pid (name) state ppid ...", and a name may hold anything.
    const std::string line = read_file(process / "stat").value_or("");
    const Strings fields = split(line.substr(line.rfind(')') + 1), ' ');
    return fields.size() > 1 ? std::stoi(fields[1]) : 0;
  } catch (const Error&) {
    return 0;
  }
}

/// Kills only direct children, whose pids cannot be reused before they are collected. Their children then become ours.
void kill_descendants() {
  for (pid_t collected = 0; (collected = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (collected > 0) {
      continue;
    }
    for (const auto& entry : fs::directory_iterator("/proc")) {
      const std::string name = entry.path().filename();
      if (name.find_first_not_of("0123456789") == std::string::npos && parent_of(entry.path()) == getpid()) {
        kill(std::stoi(name), SIGKILL);
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

/// The program's wait status.
int wait_for(pid_t program, const sigset_t& signals) {
  bool stopping = false;
  for (;;) {
    const int signal = sigwaitinfo(&signals, nullptr);
    if (signal == SIGTERM && !std::exchange(stopping, true)) {
      kill(-program, SIGTERM);
      alarm(k_grace_period.count());
    } else if (signal == SIGALRM) {
      kill(program, SIGKILL);
    }
    if (const std::optional<int> status = collect_children(program)) {
      return *status;
    }
  }
}

} // namespace

std::optional<int> collect_children(pid_t program) {
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (ended == program) {
      return status;
    }
  }
  return std::nullopt;
}

void wait_until_unsupervised(const fs::path& folder) {
  const Descriptor descriptor(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  const auto deadline = std::chrono::steady_clock::now() + 3 * k_grace_period;
  while (flock(descriptor.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

int supervise(char** arguments) {
  if (getpid() == 1) {
    run_init(arguments);
  }
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGALRM, SIGCHLD}) {
    sigaddset(&signals, signal);
  }
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  prctl(PR_SET_NAME, "agentd-watch");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (std::to_string(getppid()) != arguments[0]) {
    return k_cannot_run; // The parent died before the line above.
  }

  const Descriptor folder(open(".", O_RDONLY | O_CLOEXEC));
  flock(folder.number(), LOCK_SH | LOCK_NB);

  const pid_t program = fork();
  if (program == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_UNBLOCK, &signals, nullptr);
    execv(arguments[1], arguments + 2);
  }
  if (program <= 0) {
    std::perror(arguments[1]);
    _exit(k_cannot_run);
  }
  setpgid(program, program);
  const int status = wait_for(program, signals);
  kill_descendants();

  if (WIFSIGNALED(status)) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    sigdelset(&signals, WTERMSIG(status));
    sigprocmask(SIG_SETMASK, &signals, nullptr);
    std::signal(WTERMSIG(status), SIG_DFL);
    std::raise(WTERMSIG(status));
    return k_cannot_run;
  }
  return WEXITSTATUS(status);
}

} // namespace agentd::platform
