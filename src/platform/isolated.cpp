#include "agentd/platform/isolated.hpp"

#include "agentd/platform/files.hpp"

#include <array>
#include <csignal>

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace agentd::platform {
namespace {

[[noreturn]] void become_copy(const std::function<std::string()>& work, rlim_t seconds, int output) {
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr); // The handlers are the parent's.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_DUMPABLE, 0);
  const rlimit limit{seconds, seconds};
  setrlimit(RLIMIT_CPU, &limit);
  const Descriptor answer(dup2(output, STDOUT_FILENO));
  closefrom(STDERR_FILENO);
  try {
    answer.write(work());
    _exit(0);
  } catch (...) {
    _exit(1);
  }
}

} // namespace

std::optional<std::string> compute_isolated(const std::function<std::string()>& work, std::chrono::seconds processor,
                                            const std::stop_token& stop) {
  Pipe pipe = make_pipe();
  const pid_t copy = fork();
  if (copy == 0) {
    become_copy(work, processor.count(), pipe.writer.number());
  } else if (copy < 0) {
    throw system_failure("cannot start a process");
  }
  pipe.writer.close();
  std::string text;
  {
    const std::stop_callback on_stop(stop, [copy] { kill(copy, SIGKILL); });
    std::array<char, 16384> buffer{};
    for (ssize_t count = 0;
         (count = TEMP_FAILURE_RETRY(read(pipe.reader.number(), buffer.data(), buffer.size()))) > 0;) {
      text.append(buffer.data(), count);
    }
  }
  int status = -1;
  TEMP_FAILURE_RETRY(waitpid(copy, &status, 0));
  return status == 0 ? std::optional(std::move(text)) : std::nullopt;
}

} // namespace agentd::platform
