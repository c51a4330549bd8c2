#pragma once

#include "agentd/platform/files.hpp"

#include <mutex>
#include <thread>

namespace agentd::platform {

/// While it lives, Ctrl-C requests a stop and does not end the process. There can be only one.
class Interrupts {
public:
  Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  /// Requested by the next Ctrl-C, or by one that has not been taken.
  std::stop_token token() const;

  /// Whether there was a Ctrl-C since the last call.
  bool take();

private:
  mutable std::mutex m_mutex;
  std::stop_source m_source;
  Pipe m_signals = make_pipe();
  std::jthread m_listener;
};

/// The next line of standard input, less its end. Nothing once the input has ended, or after a stop.
std::optional<std::string> read_line(const std::stop_token& stop = {});

} // namespace agentd::platform
