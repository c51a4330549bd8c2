#include "agentd/platform/reservation.hpp"

#include <cerrno>
#include <random>

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

namespace agentd::platform {
namespace {

// Below the ports that the kernel gives to outgoing connections, one of which could take it before its user does.
constexpr int k_first_port = 20000;
constexpr int k_last_port = 32000;
constexpr int k_most_tries = 1000;

template <typename Address>
std::optional<Descriptor> try_bind(int family, const Address& address) {
  Descriptor bound(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (bound.is_open() && bind(bound.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) {
    return bound;
  }
  if (errno != EADDRINUSE) {
    throw system_failure("cannot bind a socket");
  }
  return std::nullopt;
}

bool is_free(int port) {
  const sockaddr_in any_interface{.sin_family = AF_INET, .sin_port = htons(port)};
  return try_bind(AF_INET, any_interface).has_value();
}

} // namespace

std::optional<Descriptor> try_reserve(const std::string& name) {
  // An abstract socket's name, which starts with a NUL, leaves no file behind.
  sockaddr_un address{.sun_family = AF_UNIX};
  ("agentd/" + name).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return try_bind(AF_UNIX, address);
}

ReservedPort::ReservedPort() {
  std::random_device random;
  for (int tries = 0; tries < k_most_tries; ++tries) {
    m_number = std::uniform_int_distribution(k_first_port, k_last_port)(random);
    if (auto reservation = try_reserve("port/" + std::to_string(m_number)); reservation && is_free(m_number)) {
      m_reservation = std::move(*reservation);
      return;
    }
  }
  throw Error(ErrorKind::unavailable, "no_free_port",
              "no port is free from " + std::to_string(k_first_port) + " to " + std::to_string(k_last_port));
}

} // namespace agentd::platform
