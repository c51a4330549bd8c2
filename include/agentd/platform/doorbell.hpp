#pragma once

#include "agentd/platform/process.hpp"

namespace agentd::platform {

/// Lets another thread say that a command's `conversation` has more input.
class Doorbell {
public:
  Doorbell();

  void ring() const;

  /// Readable from a ring until the next `answer`.
  const Descriptor& descriptor() const { return m_event; }
  void answer() const;

private:
  Descriptor m_event;
};

/// As the other `run_process`, but the conversation is also asked as soon as the bell rings.
ProcessResult run_process(const Command& command, const Doorbell* bell);

} // namespace agentd::platform
