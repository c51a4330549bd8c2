#include "agentd/platform/keyboard.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <functional>

#include <poll.h>
#include <unistd.h>

namespace agentd::platform {
namespace {

std::atomic<int> signal_pipe = -1;

void pass_on(int /*signal*/) {
  const int earlier_error = errno;
  [[maybe_unused]] const ssize_t unheard = write(signal_pipe, "!", 1);
  errno = earlier_error;
}

/// The next byte; nothing at the end or after a stop.
class ByteReader {
public:
  ByteReader(int descriptor, const std::stop_token& stop)
      : m_descriptor(descriptor), m_on_stop(stop, [this] { m_stopped.writer.close(); }) {}

  std::optional<char> next() const {
    std::array<pollfd, 2> watched = {{{m_descriptor, POLLIN}, {m_stopped.reader.number(), POLLIN}}};
    char byte = 0;
    const bool ready = TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), -1)) > 0 && watched[1].revents == 0;
    return ready && TEMP_FAILURE_RETRY(read(m_descriptor, &byte, 1)) == 1 ? std::optional(byte) : std::nullopt;
  }

private:
  int m_descriptor;
  Pipe m_stopped = make_pipe();
  std::stop_callback<std::function<void()>> m_on_stop;
};

} // namespace

Interrupts::Interrupts()
    : m_listener([this](const std::stop_token& stop) {
        for (const ByteReader signals(m_signals.reader.number(), stop); signals.next();) {
          const std::lock_guard lock(m_mutex);
          m_source.request_stop();
        }
      }) {
  signal_pipe = m_signals.writer.number();
  std::signal(SIGINT, pass_on);
}

Interrupts::~Interrupts() {
  std::signal(SIGINT, SIG_DFL);
}

std::stop_token Interrupts::token() const {
  const std::lock_guard lock(m_mutex);
  return m_source.get_token();
}

bool Interrupts::take() {
  const std::lock_guard lock(m_mutex);
  return std::exchange(m_source, {}).stop_requested();
}

std::optional<std::string> read_line(const std::stop_token& stop) {
  const ByteReader input(STDIN_FILENO, stop);
  std::string line;
  while (const std::optional<char> byte = input.next()) {
    if (*byte == '\n') {
      return line;
    }
    line += *byte;
  }
  return line.empty() || stop.stop_requested() ? std::nullopt : std::optional(line);
}

} // namespace agentd::platform
