#include "agentd/platform/service_report.hpp"

#include "agentd/platform/environment.hpp"

#include <cstddef>
#include <cstdlib>

#include <sys/socket.h>
#include <sys/un.h>

namespace agentd::platform {

ServiceReport::ServiceReport() : m_address(Environment::current().get("NOTIFY_SOCKET")) {
  unsetenv("NOTIFY_SOCKET");
  if (m_address.starts_with('@')) {
    m_address.front() = '\0'; // An abstract socket.
  }
}

void ServiceReport::send(std::string_view assignments) const {
  if (m_address.empty()) {
    return;
  }
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t size = offsetof(sockaddr_un, sun_path) + m_address.copy(address.sun_path, sizeof address.sun_path);
  const Descriptor channel(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (sendto(channel.number(), assignments.data(), assignments.size(), 0, reinterpret_cast<sockaddr*>(&address), size) <
      0) {
    throw system_failure("cannot report to systemd");
  }
}

} // namespace agentd::platform
