#include "agentd/platform/system.hpp"

#include "agentd/platform/files.hpp"
#include "agentd/platform/sanitizer.hpp"

#include <array>
#include <csignal>
#include <cstdlib>

#include <fcntl.h>
#include <malloc.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace agentd::platform {
namespace {

constexpr std::string_view k_ready = "ready";

[[noreturn]] void run_detached(const std::function<void(const std::function<void()>&)>& service, Descriptor report) {
  setsid();
  const int null = open("/dev/null", O_RDWR);
  for (int stream = 0; stream < 3; ++stream) {
    dup2(null, stream);
  }
  close(null);
  const auto tell = [&](std::string_view text) {
    [[maybe_unused]] const ssize_t unheard = write(report.number(), text.data(), text.size());
    report.close();
  };
  try {
    service([&] { tell(k_ready); });
  } catch (const std::exception& error) {
    tell(error.what());
    std::_Exit(EXIT_FAILURE);
  }
  report_leaks();
  std::_Exit(EXIT_SUCCESS);
}

} // namespace

int process_id() {
  return getpid();
}

void prepare_process() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL); // If the parent ignored it, exit statuses would be lost.
  mallopt(M_ARENA_MAX, 4);
  mallopt(M_MXFAST, 0); // Replies mix small and large blocks, and each large one would sweep the fast bins.
  release_memory(); // Under a sanitizer only this call starts glibc's allocator, and two threads must not race to it.
}

void release_memory() {
  malloc_trim(0);
}

std::string start_detached(const std::function<void(const std::function<void()>&)>& service) {
  Pipe report = make_pipe();
  const pid_t child = fork();
  if (child < 0) {
    throw system_failure("cannot start the daemon");
  }
  if (child == 0) {
    report.reader.close();
    run_detached(service, std::move(report.writer));
  }
  report.writer.close();
  std::array<char, 4096> buffer{};
  const ssize_t size = TEMP_FAILURE_RETRY(read(report.reader.number(), buffer.data(), buffer.size()));
  if (size <= 0) {
    return "the daemon ended while starting";
  }
  const std::string message(buffer.data(), size);
  return message == k_ready ? "" : message;
}

TerminalSize terminal_size(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) {
    return {};
  }
  return size.ws_col == 0 ? TerminalSize{80, 24} : TerminalSize{size.ws_col, size.ws_row};
}

} // namespace agentd::platform
