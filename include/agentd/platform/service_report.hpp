#pragma once

#include <string>
#include <string_view>

namespace agentd::platform {

/// The channel on which a service tells systemd how it is, as in sd_notify(3).
class ServiceReport {
public:
  /// Takes the channel's address out of the environment, so that no child gets it. Call before starting any thread.
  ServiceReport();

  /// Does nothing outside a service.
  void send(std::string_view assignments) const;

private:
  std::string m_address;
};

} // namespace agentd::platform
