#include "agentd/platform/process.hpp"

#include "agentd/platform/doorbell.hpp"
#include "agentd/platform/sandbox_init.hpp"
#include "agentd/platform/supervisor.hpp"

#include <array>
#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace agentd::platform {
namespace {

using Clock = std::chrono::steady_clock;

std::vector<char*> pointers_to(Strings& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const Command& command, const std::array<int, 3>& streams, const InitLink* link = nullptr) {
  const std::string& name = command.arguments.at(0);
  const auto found = command.environment.find_program(name);
  if (!found) {
    throw Error(ErrorKind::unavailable, "tool_missing",
                fmt::format("the program \"{}\" was not found in PATH ({})", name, command.environment.search_path()));
  }
  std::string program = *found;
  Strings arguments = command.arguments;
  if (link != nullptr) {
    arguments = InitLink::arguments(command.directory, program, arguments);
    arguments.insert(arguments.begin(), command.launcher.begin(), command.launcher.end());
    program = arguments.front();
  } else if (command.supervised) {
    arguments.insert(arguments.begin(), {"agentd", k_supervise_verb, std::to_string(getpid()), program});
    program = "/proc/self/exe"; // Still this release after the file was replaced by an upgrade.
  }
  Strings variables = split(command.environment.to_block(), '\0');

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int target = 0; target < 3; ++target) {
    posix_spawn_file_actions_adddup2(&actions, streams.at(target), target);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, link != nullptr ? link->attach(actions) : 3);
  if (!command.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error = posix_spawn(&pid, program.c_str(), &actions, &attributes, pointers_to(arguments).data(),
                                pointers_to(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    errno = error;
    throw system_failure(fmt::format("cannot start {} in {}", name, command.directory.string()));
  }
  return pid;
}

/// A started process, which is ended and collected even if an exception passes by.
class Child {
public:
  Child(const Command& command, const std::array<int, 3>& streams)
      : m_link(command.launcher.empty() ? nullptr : std::make_unique<InitLink>()),
        m_pid(spawn(command, streams, m_link.get())), m_supervised(command.supervised || m_link),
        m_exit(static_cast<int>(syscall(SYS_pidfd_open, m_pid, 0))) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (m_pid != 0) {
      signal(m_supervised ? SIGTERM : SIGKILL);
      collect();
    }
  }

  /// Readable once the process has ended.
  const Descriptor& exit() const { return m_exit; }

  /// Safe against a reused pid: it stays ours until it is collected.
  void signal(int number) const {
    if (m_link && number == SIGTERM) {
      m_link->request_stop();
    } else {
      kill(-m_pid, number);
    }
  }

  int collect() {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(m_pid, &status, 0));
    m_pid = 0;
    return status;
  }

  /// The same for the program itself. Throws if a launcher failed to run it.
  int collect_program() {
    const int status = collect();
    return m_link ? m_link->program_status() : status;
  }

private:
  std::unique_ptr<InitLink> m_link;
  pid_t m_pid;
  bool m_supervised;
  Descriptor m_exit;
};

/// Passes on what is in the pipe now, and closes it at its end.
void pump(Descriptor& pipe, const OutputSink& sink, std::string& collected) {
  int waiting = 0;
  if (!pipe.is_open() || ioctl(pipe.number(), FIONREAD, &waiting) != 0 || waiting == 0) {
    pipe.close();
    return;
  }
  std::string chunk(waiting, '\0');
  chunk.resize(std::max<ssize_t>(0, TEMP_FAILURE_RETRY(read(pipe.number(), chunk.data(), chunk.size()))));
  if (sink) {
    sink(chunk);
  } else {
    collected += chunk;
  }
}

/// A program's standard input.
class Input {
public:
  Input(Descriptor pipe, const Command& command)
      : m_pipe(std::move(pipe)), m_pending(command.input), m_conversation(command.conversation) {
    fcntl(m_pipe.number(), F_SETFL, O_NONBLOCK);
  }

  /// -1 while there is nothing to write.
  int descriptor() const { return m_pending.empty() ? -1 : m_pipe.number(); }

  void ask_for_more() {
    constexpr std::size_t k_most_unread = 8U << 20U;
    const std::optional<std::string> more = m_conversation ? m_conversation() : std::nullopt;
    if ((!more && m_pending.empty()) || (more && m_pending.size() > k_most_unread)) {
      m_pipe.close();
    }
    if (more && m_pipe.is_open()) {
      m_pending += *more;
    }
  }

  void feed() {
    const ssize_t count = write(m_pipe.number(), m_pending.data() + m_written, m_pending.size() - m_written);
    if (count < 0 && errno != EAGAIN && errno != EINTR) {
      m_pipe.close();
    } else if ((m_written += std::max<ssize_t>(count, 0)) == m_pending.size()) {
      m_pending.clear();
      m_written = 0;
    }
  }

private:
  Descriptor m_pipe;
  std::string m_pending;
  std::size_t m_written = 0;
  const std::function<std::optional<std::string>()>& m_conversation;
};

int millis_until(const std::optional<Clock::time_point>& deadline) {
  constexpr Millis k_longest_poll = std::chrono::hours(1);
  if (!deadline) {
    return -1;
  }
  const auto left = std::chrono::ceil<Millis>(*deadline - Clock::now());
  return static_cast<int>(std::max(Millis(0), std::min(left, k_longest_poll)).count());
}

int millis_to_sleep(const Command& command, const std::optional<Clock::time_point>& deadline) {
  const auto next_question = Clock::now() + Millis(500);
  return millis_until(command.conversation ? std::min(next_question, deadline.value_or(next_question)) : deadline);
}

} // namespace

std::string ProcessResult::describe() const {
  switch (ending) {
  case Ending::signalled: {
    const char* name = sigabbrev_np(code);
    return name != nullptr ? fmt::format("was killed by SIG{}", name) : fmt::format("was killed by signal {}", code);
  }
  case Ending::timed_out:
    return "timed out after " + format_duration(duration);
  case Ending::stopped:
    return "was stopped";
  case Ending::exited:
    break;
  }
  return fmt::format("exited with {}", code);
}

Doorbell::Doorbell() : m_event(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!m_event.is_open()) {
    throw system_failure("cannot make an event");
  }
}

void Doorbell::ring() const {
  eventfd_write(m_event.number(), 1);
}

void Doorbell::answer() const {
  eventfd_t rings = 0;
  eventfd_read(m_event.number(), &rings);
}

ProcessResult run_process(const Command& command) {
  return run_process(command, nullptr);
}

ProcessResult run_process(const Command& command, const Doorbell* bell) {
  ProcessResult result;
  if (command.stop.stop_requested()) {
    result.ending = Ending::stopped;
    return result;
  }
  const auto started = Clock::now();
  Pipe in = make_pipe();
  Pipe out = make_pipe();
  Pipe err = make_pipe();
  const Doorbell stop_bell;
  Child child(command, {in.reader.number(), out.writer.number(), err.writer.number()});
  if (!child.exit().is_open()) {
    throw system_failure("cannot watch " + command.arguments.front());
  }
  in.reader.close();
  out.writer.close();
  err.writer.close();
  const std::stop_callback on_stop(command.stop, [&] { stop_bell.ring(); });

  Input input(std::move(in.writer), command);
  std::optional<Ending> forced;
  std::optional<Clock::time_point> deadline;
  if (command.timeout) {
    deadline = started + *command.timeout;
  }
  for (bool ended = false; !ended;) {
    input.ask_for_more();
    std::array<pollfd, 6> watched = {{{input.descriptor(), POLLOUT},
                                      {out.reader.number(), POLLIN},
                                      {err.reader.number(), POLLIN},
                                      {forced ? -1 : stop_bell.descriptor().number(), POLLIN},
                                      {child.exit().number(), POLLIN},
                                      {bell != nullptr ? bell->descriptor().number() : -1, POLLIN}}};
    poll(watched.data(), watched.size(), millis_to_sleep(command, deadline));
    const auto [can_feed, has_out, has_err, stop, exit, rung] = watched;
    if (rung.revents != 0) {
      bell->answer();
    }
    // A background process may hold the pipes open, so the end of the program is the end of its output.
    ended = exit.revents != 0;
    if (can_feed.revents != 0) {
      input.feed();
    }
    if (has_out.revents != 0 || ended) {
      pump(out.reader, command.on_stdout, result.out);
    }
    if (has_err.revents != 0 || ended) {
      pump(err.reader, command.on_stderr, result.err);
    }
    if (!ended && (stop.revents != 0 || millis_until(deadline) == 0)) {
      child.signal(forced ? SIGKILL : SIGTERM);
      forced = forced.value_or(stop.revents != 0 ? Ending::stopped : Ending::timed_out);
      deadline = Clock::now() + 3 * k_grace_period; // A supervisor needs one such period itself.
    }
  }

  const int status = forced ? child.collect() : child.collect_program();
  result.ending = forced.value_or(WIFSIGNALED(status) ? Ending::signalled : Ending::exited);
  result.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  result.duration = std::chrono::duration_cast<Millis>(Clock::now() - started);
  if (result.ending == Ending::timed_out) {
    result.duration = command.timeout.value_or(result.duration);
  }
  return result;
}

void launch_and_forget(const Strings& arguments) {
  const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC));
  spawn({.arguments = arguments, .environment = Environment::current()}, {null.number(), null.number(), null.number()});
}

fs::path executable_path() {
  // The kernel adds this once an upgrade has replaced the file.
  return replace_all(fs::read_symlink("/proc/self/exe").string(), " (deleted)", "");
}

} // namespace agentd::platform
