#pragma once

namespace agentd::platform {

enum class Listening { nothing, on_loopback, beyond_loopback };

/// The widest reach of the sockets that listen on a TCP port.
Listening listening_on(int port);

} // namespace agentd::platform
