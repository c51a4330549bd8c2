#include "agentd/http/server.hpp"

#include "agentd/http/connection.hpp"
#include "agentd/platform/descriptor_limit.hpp"
#include "agentd/util/log.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

#include <algorithm>

namespace agentd::http {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using Clock = std::chrono::steady_clock;
using ErrorCode = boost::system::error_code;

constexpr Millis k_accept_retry_pause{100};
constexpr std::size_t k_wanted_descriptors = 16384;

} // namespace

struct Server::State {
  asio::io_context loop{1};
  tcp::acceptor acceptor{loop};
  asio::steady_timer accept_pause{loop};
  asio::steady_timer timer{loop};
  asio::signal_set signals{loop, SIGINT, SIGTERM, SIGHUP};
  Connections connections{loop, platform::allow_descriptors(k_wanted_descriptors)};

  void accept();
  void make_room();
  void accept_at(Clock::time_point time);
  void stop();
};

void Server::State::accept() {
  acceptor.async_accept([this](ErrorCode error, tcp::socket socket) {
    if (connections.stopping) {
      return;
    }
    if (error) {
      // Out of descriptors, most likely: trying again at once would spin.
      accept_at(Clock::now() + k_accept_retry_pause);
      return;
    }
    socket.set_option(tcp::no_delay(true), error);
    connections.add(std::move(socket));
    make_room();
  });
}

/// Accepts the next connection once there is room for it. Until then it waits in the kernel's queue.
void Server::State::make_room() {
  while (connections.is_crowded()) {
    const auto slowest = *std::ranges::min_element(connections.open, {}, &Connection::expendable_from);
    if (const auto now = Clock::now(); slowest->expendable_from() > now) {
      accept_at(std::min(slowest->expendable_from(), now + k_accept_retry_pause));
      return;
    }
    slowest->give_way();
  }
  accept();
}

/// Or sooner, if a connection closes in a crowd.
void Server::State::accept_at(Clock::time_point time) {
  accept_pause.expires_at(time);
  accept_pause.async_wait([this](ErrorCode /*cancelled*/) {
    if (!connections.stopping) {
      make_room();
    }
  });
}

void Server::State::stop() {
  connections.stopping = true;
  ErrorCode ignored;
  acceptor.close(ignored);
  signals.cancel();
  signals.clear(); // A second signal ends the daemon at once.
  timer.cancel();
  for (const auto& connection : std::set(connections.open)) {
    connection->wind_down();
  }
}

Server::Server() : m_state(std::make_unique<State>()) {}
Server::~Server() = default;

std::optional<int> Server::listen(int port) {
  try {
    m_state->acceptor =
        tcp::acceptor(m_state->loop, {asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)});
    return m_state->acceptor.local_endpoint().port();
  } catch (const boost::system::system_error&) {
    return std::nullopt;
  }
}

void Server::run(Handler handler, BodyLimit body_limit) {
  m_state->connections.body_limit = std::move(body_limit);
  m_state->connections.handler = std::move(handler);
  m_state->connections.on_closed_in_crowd = [this] { m_state->accept_pause.cancel(); };
  m_state->signals.async_wait([this](ErrorCode /*cancelled*/, int /*signal*/) { m_state->stop(); });
  m_state->accept();
  while (!m_state->loop.stopped()) {
    try {
      m_state->loop.run();
    } catch (const std::exception& error) {
      log::error(error.what()); // One bad connection must not stop the others.
    }
  }
}

void Server::stop() {
  post([this] { m_state->stop(); });
}

void Server::post(std::function<void()> work) {
  asio::post(m_state->loop, std::move(work));
}

void Server::after(Millis delay, std::function<void()> work) {
  post([this, delay, work = std::move(work)] {
    if (m_state->connections.stopping) {
      return;
    }
    m_state->timer.expires_after(delay);
    m_state->timer.async_wait([work](ErrorCode cancelled) {
      if (!cancelled) {
        work();
      }
    });
  });
}

Millis Server::idle_for() const {
  return m_state->connections.exchanges_under_way > 0
             ? Millis(0)
             : std::chrono::duration_cast<Millis>(Clock::now() - m_state->connections.last_exchange);
}

} // namespace agentd::http
