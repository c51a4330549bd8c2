#pragma once

#include "agentd/util/text.hpp"

namespace agentd {

/// Values that must not be stored or shown, such as API keys.
class Secrets {
public:
  /// Values too short to be keys are passed over: a local server's "x" would spoil every text.
  void add(const std::string& value);

  /// With "[hidden]" in place of each.
  std::string mask(std::string text) const;

  /// For text that comes in pieces: masks `pending`, and takes from it all but an end that may be a secret's start.
  std::string take_safe(std::string& pending) const;

  const Strings& values() const { return m_values; }

private:
  Strings m_values; ///< The longest first, as one may hold another.
};

} // namespace agentd
