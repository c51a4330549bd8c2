#include "agentd/http/server.hpp"

#include "agentd/util/log.hpp"

#include <boost/asio/dispatch.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>

#include <limits>
#include <set>

namespace agentd::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using Clock = std::chrono::steady_clock;
using ErrorCode = boost::system::error_code;

constexpr std::chrono::seconds k_transfer_timeout{30};
constexpr std::chrono::seconds k_heartbeat_interval{15};
constexpr std::chrono::seconds k_linger{2};
constexpr Millis k_accept_retry_pause{100};
constexpr std::uint32_t k_max_header_bytes = 32768;
constexpr std::size_t k_large_read_bytes = 65536;

std::string header_block(int status, const Headers& headers) {
  std::string text = fmt::format("HTTP/1.1 {} {}\r\n", status,
                                 std::string(beast::http::obsolete_reason(beast::http::int_to_status(status))));
  for (const auto& [name, value] : headers) {
    text.append(name).append(": ").append(value).append("\r\n");
  }
  return text + "cache-control: no-store\r\nx-content-type-options: nosniff\r\n\r\n";
}

} // namespace

struct Server::State {
  asio::io_context loop{1};
  tcp::acceptor acceptor{loop};
  asio::steady_timer accept_pause{loop};
  asio::steady_timer timer{loop};
  asio::signal_set signals{loop, SIGINT, SIGTERM, SIGHUP};
  Handler handler;
  BodyLimit body_limit;
  std::set<std::shared_ptr<Exchange>> connections;
  int exchanges_under_way = 0;
  Clock::time_point last_exchange = Clock::now();
  bool stopping = false;

  void accept();
  void stop();
};

namespace {

class Connection : public Exchange, public std::enable_shared_from_this<Connection> {
public:
  Connection(Server::State& server, tcp::socket socket)
      : m_server(server), m_socket(std::move(socket)), m_timer(server.loop) {}

  void read_request() {
    m_parser.emplace();
    m_parser->body_limit(std::numeric_limits<std::uint64_t>::max()); // Until the head says what the body is for.
    m_parser->header_limit(k_max_header_bytes);
    close_after(k_transfer_timeout);
    beast::http::async_read_header(m_socket, m_buffer, *m_parser,
                                   [self = shared_from_this()](ErrorCode error, std::size_t) {
                                     error || self->m_parser->is_done() ? self->on_request(error) : self->on_head();
                                   });
  }

  void respond(Response response) override {
    asio::dispatch(m_server.loop, [self = shared_from_this(), response = std::move(response)]() mutable {
      self->write_response(std::move(response));
    });
  }

  std::stop_token watch_client() override {
    if (m_client_gone.stop_possible()) {
      return m_client_gone.get_token();
    }
    m_client_gone = std::stop_source();
    m_socket.async_wait(tcp::socket::wait_read, [self = shared_from_this(), gone = m_client_gone](ErrorCode error) {
      if (!error && self->m_socket.available(error) == 0) {
        gone.request_stop();
        if (self->m_on_closed) {
          self->close();
        }
      }
    });
    return m_client_gone.get_token();
  }

  void begin_stream(std::function<void()> on_closed) override {
    m_on_closed = std::move(on_closed);
    watch_client();
    send(header_block(200,
                      {{"content-type", "text/event-stream"}, {"x-accel-buffering", "no"}, {"connection", "close"}}) +
             ": open\n\n",
         [] {});
    beat();
  }

  void send(std::string frames, std::function<void()> on_sent) override {
    asio::dispatch(m_server.loop,
                   [self = shared_from_this(), frames = std::move(frames), on_sent = std::move(on_sent)] {
                     self->m_queued += frames;
                     self->m_on_queued_sent = on_sent;
                     self->flush();
                   });
  }

  void end_stream() override { close(); }

  /// A request that is under way still gets its answer.
  void wind_down() {
    m_client_gone.request_stop();
    if (!m_under_way || m_on_closed) {
      close();
    }
  }

private:
  void flush() {
    if (!m_socket.is_open()) {
      m_on_queued_sent = nullptr;
    } else if (!m_writing && !m_queued.empty()) {
      write(std::exchange(m_queued, ""), [this, on_sent = std::exchange(m_on_queued_sent, nullptr)] {
        flush();
        on_sent();
      });
    }
  }

  Request head() const {
    const auto& message = m_parser->get();
    Request request{message.method() == beast::http::verb::head ? "GET" : std::string(message.method_string()),
                    std::string(message.target())};
    for (const auto& field : message) {
      std::string& value = request.headers[lower(field.name_string())];
      value.append(value.empty() ? "" : ", ").append(field.value());
    }
    return request;
  }

  void on_head() {
    const auto length = m_parser->content_length();
    m_body_limit = k_max_body_bytes;
    if (m_server.body_limit && (!length || *length > m_body_limit)) {
      try {
        m_body_limit = m_server.body_limit(head());
      } catch (const Error& refusal) {
        set_under_way(true);
        m_keep_alive = m_head_only = false;
        respond(problem_response(refusal));
        return;
      }
    }
    m_parser->body_limit(m_body_limit);
    if (length.value_or(0) > m_body_limit) {
      on_request(beast::http::error::body_limit);
    } else if (beast::iequals(m_parser->get()["expect"], "100-continue")) {
      write("HTTP/1.1 100 Continue\r\n\r\n", [this] { read_body(); });
    } else {
      read_body();
    }
  }

  void read_body() {
    if (m_parser->content_length().value_or(k_large_read_bytes) >= k_large_read_bytes) {
      m_buffer.reserve(k_large_read_bytes); // Beast reads no more at once than the buffer has room for.
    }
    beast::http::async_read(m_socket, m_buffer, *m_parser,
                            [self = shared_from_this()](ErrorCode error, std::size_t) { self->on_request(error); });
  }

  void on_request(ErrorCode error) {
    const bool malformed = error.category() == make_error_code(beast::http::error::bad_method).category() &&
                           error != beast::http::error::end_of_stream && error != beast::http::error::partial_message;
    if (!m_socket.is_open() || (error && !malformed)) {
      close();
      return;
    }
    m_timer.cancel();
    set_under_way(true);
    Request request = head();
    auto message = m_parser->release();
    m_keep_alive = !error && message.keep_alive();
    m_head_only = message.method() == beast::http::verb::head;
    if (error == beast::http::error::body_limit) {
      respond(problem_response(
          413, "too_large",
          fmt::format("a body may take at most {} bytes ({} MiB)", m_body_limit, m_body_limit >> 20U)));
    } else if (error) {
      respond(problem_response(error == beast::http::error::header_limit ? 431 : 400, "bad_request", error.message()));
    } else {
      request.body = std::move(message.body());
      m_server.handler(std::move(request), shared_from_this());
    }
  }

  void write_response(Response response) {
    ErrorCode ignored;
    m_socket.cancel(ignored); // Stops watching the client.
    m_client_gone = std::stop_source(std::nostopstate);
    m_keep_alive = m_keep_alive && !m_server.stopping;
    response.headers["content-length"] = std::to_string(response.body.size());
    response.headers["connection"] = m_keep_alive ? "keep-alive" : "close";
    close_after(m_server.stopping ? k_linger : k_transfer_timeout);
    write(header_block(response.status, response.headers) + (m_head_only ? "" : response.body), [this] {
      set_under_way(false);
      if (m_server.stopping) {
        close();
      } else if (m_keep_alive) {
        read_request();
      } else {
        ErrorCode unconnected;
        m_socket.shutdown(tcp::socket::shutdown_send, unconnected);
        close_after(k_linger);
        discard_input();
      }
    });
  }

  /// Closing with input unread would reset the connection, and the client might miss the answer.
  void discard_input() {
    m_socket.async_read_some(
        m_buffer.prepare(k_max_header_bytes),
        [self = shared_from_this()](ErrorCode error, std::size_t) { error ? self->close() : self->discard_input(); });
  }

  void write(std::string bytes, std::function<void()> on_written) {
    m_writing = true;
    m_outgoing = std::move(bytes);
    asio::async_write(m_socket, asio::buffer(m_outgoing),
                      [self = shared_from_this(), on_written = std::move(on_written)](ErrorCode error, std::size_t) {
                        self->m_writing = false;
                        std::string().swap(self->m_outgoing);
                        error ? self->close() : on_written();
                      });
  }

  void when_timer_ends(Clock::duration delay, void (Connection::*action)()) {
    m_timer.expires_after(delay);
    m_timer.async_wait([self = shared_from_this(), action](ErrorCode cancelled) {
      if (!cancelled && self->m_socket.is_open()) {
        ((*self).*action)();
      }
    });
  }

  void close_after(Clock::duration delay) { when_timer_ends(delay, &Connection::close); }

  void beat() {
    if (!m_writing) {
      send(": heartbeat\n\n", [] {});
    }
    when_timer_ends(k_heartbeat_interval, &Connection::beat);
  }

  void set_under_way(bool under_way) {
    if (std::exchange(m_under_way, under_way) != under_way) {
      m_server.exchanges_under_way += under_way ? 1 : -1;
      m_server.last_exchange = Clock::now();
      m_keeps_loop_alive.reset();
      if (under_way) {
        m_keeps_loop_alive.emplace(m_server.loop.get_executor());
      }
    }
  }

  void close() {
    const auto self = shared_from_this();
    ErrorCode ignored;
    m_socket.close(ignored);
    m_timer.cancel();
    m_on_queued_sent = nullptr;
    m_client_gone.request_stop();
    set_under_way(false);
    if (const auto on_closed = std::exchange(m_on_closed, nullptr)) {
      on_closed();
    }
    m_server.connections.erase(self);
  }

  Server::State& m_server;
  tcp::socket m_socket;
  asio::steady_timer m_timer;
  beast::flat_buffer m_buffer;
  std::optional<beast::http::request_parser<beast::http::string_body>> m_parser;
  std::optional<asio::executor_work_guard<asio::io_context::executor_type>> m_keeps_loop_alive;
  std::size_t m_body_limit = k_max_body_bytes;
  std::string m_outgoing;
  std::string m_queued;
  std::function<void()> m_on_queued_sent;
  std::function<void()> m_on_closed; ///< Set while it is a stream.
  std::stop_source m_client_gone{std::nostopstate};
  bool m_under_way = false;
  bool m_writing = false;
  bool m_keep_alive = false;
  bool m_head_only = false;
};

} // namespace

void Server::State::accept() {
  acceptor.async_accept([this](ErrorCode error, tcp::socket socket) {
    if (stopping) {
      return;
    }
    if (error) {
      // Out of descriptors, most likely: trying again at once would spin.
      accept_pause.expires_after(k_accept_retry_pause);
      accept_pause.async_wait([this](ErrorCode /*cancelled*/) { accept(); });
      return;
    }
    socket.set_option(tcp::no_delay(true), error);
    const auto connection = std::make_shared<Connection>(*this, std::move(socket));
    connections.insert(connection);
    connection->read_request();
    accept();
  });
}

void Server::State::stop() {
  stopping = true;
  ErrorCode ignored;
  acceptor.close(ignored);
  signals.cancel();
  signals.clear(); // A second signal ends the daemon at once.
  timer.cancel();
  for (const auto& connection : std::set(connections)) {
    static_cast<Connection&>(*connection).wind_down();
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
  m_state->body_limit = std::move(body_limit);
  m_state->handler = std::move(handler);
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
    if (m_state->stopping) {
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
  return m_state->exchanges_under_way > 0 ? Millis(0)
                                          : std::chrono::duration_cast<Millis>(Clock::now() - m_state->last_exchange);
}

} // namespace agentd::http
