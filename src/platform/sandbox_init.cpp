#include "agentd/platform/sandbox_init.hpp"

#include "agentd/platform/supervisor.hpp"

#include <array>
#include <csignal>
#include <cstdio>

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace agentd::platform {
namespace {

// The launcher's standard error is the socket, which keeps its complaints apart from the program's output.
constexpr int k_program_stderr = 3;
constexpr int k_own_binary = 4;
constexpr char k_status_mark = '\0';

[[noreturn]] void give_up(const char* subject) {
  std::perror(subject);
  _exit(k_cannot_run);
}

[[noreturn]] void become_program(char** arguments, const sigset_t& blocked) {
  setpgid(0, 0);
  sigprocmask(SIG_UNBLOCK, &blocked, nullptr);
  dup2(k_program_stderr, STDERR_FILENO);
  closefrom(k_program_stderr);
  execv(arguments[0], arguments + 1);
  give_up(arguments[0]);
}

/// The program's wait status.
int wait_inside_sandbox(pid_t program, int signals) {
  std::array<pollfd, 2> watched = {{{STDERR_FILENO, POLLIN}, {signals, POLLIN}}};
  for (;;) {
    poll(watched.data(), watched.size(), -1);
    if (watched[0].revents != 0) {
      watched[0].fd = -1;
      kill(-program, SIGTERM);
      alarm(k_grace_period.count());
    }
    if (signalfd_siginfo signal{}; read(signals, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGALRM) {
      kill(program, SIGKILL);
    }
    if (const std::optional<int> status = collect_children(program)) {
      return *status;
    }
  }
}

} // namespace

InitLink::InitLink() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw system_failure("cannot make a socket for the sandbox");
  }
  m_outer = Descriptor(ends[0]);
  const Descriptor inner(ends[1]);
  m_inner = Descriptor(fcntl(inner.number(), F_DUPFD_CLOEXEC, k_own_binary + 1)); // Out of the way of `attach`.
}

Strings InitLink::arguments(const fs::path& folder, const std::string& program, const Strings& argv) {
  Strings arguments = {fmt::format("/proc/self/fd/{}", k_own_binary), k_supervise_verb, fs::canonical(folder), program};
  arguments.insert(arguments.end(), argv.begin(), argv.end());
  return arguments;
}

int InitLink::attach(posix_spawn_file_actions_t& actions) const {
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, k_program_stderr);
  posix_spawn_file_actions_adddup2(&actions, m_inner.number(), STDERR_FILENO);
  // Still this release after the file was replaced by an upgrade.
  posix_spawn_file_actions_addopen(&actions, k_own_binary, "/proc/self/exe", O_PATH, 0);
  return k_own_binary + 1;
}

void InitLink::request_stop() const {
  shutdown(m_outer.number(), SHUT_WR);
}

int InitLink::program_status() const {
  std::string said(4096, '\0');
  said.resize(std::max<ssize_t>(0, recv(m_outer.number(), said.data(), said.size(), MSG_DONTWAIT)));
  if (const auto mark = said.find(k_status_mark); mark != std::string::npos) {
    return std::stoi(said.substr(mark + 1));
  }
  throw Error(ErrorKind::unavailable, "sandbox_failed",
              fmt::format("the sandbox failed: {}", said.empty() ? "it ended without a word" : trim(said)));
}

void run_init(char** arguments) {
  prctl(PR_SET_NAME, "agentd-init");
  prctl(PR_SET_DUMPABLE, 0); // Keeps the program from its memory, its descriptors and its binary.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGALRM);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  const int arrivals = signalfd(-1, &signals, SFD_NONBLOCK);
  if (arrivals < 0 || chdir(arguments[0]) != 0) {
    give_up(arguments[0]);
  }
  flock(open(".", O_RDONLY), LOCK_SH | LOCK_NB); // For wait_until_unsupervised.

  const pid_t program = fork();
  if (program == 0) {
    become_program(arguments + 1, signals);
  } else if (program < 0) {
    give_up("fork");
  }
  setpgid(program, program);
  const std::string status = k_status_mark + std::to_string(wait_inside_sandbox(program, arrivals));
  // The kernel would do this on exit, but only after it has released the lock. Here -1 is this namespace alone.
  while (kill(-1, SIGKILL) == 0 && wait(nullptr) > 0) {
  }
  send(STDERR_FILENO, status.data(), status.size(), MSG_NOSIGNAL);
  _exit(0);
}

} // namespace agentd::platform
