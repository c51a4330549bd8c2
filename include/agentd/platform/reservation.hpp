#pragma once

#include "agentd/platform/files.hpp"

namespace agentd::platform {

/// Takes a name, among all threads and processes of the machine, until the descriptor closes or the process ends.
/// Nothing if it is taken. The name has at most 100 bytes.
std::optional<Descriptor> try_reserve(const std::string& name);

/// A TCP port that nothing was using, and that no agentd gives out again while this object lives.
class ReservedPort {
public:
  ReservedPort();

  int number() const { return m_number; }

private:
  int m_number = 0;
  Descriptor m_reservation;
};

} // namespace agentd::platform
