#include "agentd/http/connection.hpp"

#include <boost/asio/dispatch.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>

#include <limits>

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
constexpr std::uint32_t k_max_header_bytes = 32768;
constexpr std::size_t k_large_read_bytes = 65536;
constexpr std::size_t k_most_arriving_bytes = 512U << 20U;

// How long a client may keep the server waiting before its connection can be closed to make room for another.
constexpr Millis k_grace{100};
constexpr Millis k_grace_for_transfer{1000};
constexpr Clock::time_point k_never = Clock::time_point::max();

/// `framing` is whole header lines.
std::string message_text(int status, const Headers& headers, std::string_view framing, std::string_view body) {
  constexpr std::size_t k_usual_head_bytes = 256;
  std::string text;
  text.reserve(k_usual_head_bytes + body.size());
  text.append("HTTP/1.1 ").append(std::to_string(status)).append(" ");
  text.append(beast::http::obsolete_reason(beast::http::int_to_status(status))).append("\r\n");
  for (const auto& [name, value] : headers) {
    text.append(name).append(": ").append(value).append("\r\n");
  }
  text.append(framing).append("cache-control: no-store\r\nx-content-type-options: nosniff\r\n\r\n").append(body);
  return text;
}

class BeastConnection : public Connection, public std::enable_shared_from_this<BeastConnection> {
public:
  BeastConnection(Connections& all, tcp::socket socket) : m_all(all), m_socket(std::move(socket)), m_timer(all.loop) {}

  void read_request() {
    m_parser.emplace();
    m_parser->body_limit(std::numeric_limits<std::uint64_t>::max()); // Until the head says what the body is for.
    m_parser->header_limit(k_max_header_bytes);
    close_after(k_transfer_timeout);
    m_expendable_from = Clock::now() + k_grace;
    beast::http::async_read_header(m_socket, m_buffer, *m_parser,
                                   [self = shared_from_this()](ErrorCode error, std::size_t) {
                                     error || self->m_parser->is_done() ? self->on_request(error) : self->on_head();
                                   });
  }

  void respond(Response response) override {
    asio::dispatch(m_all.loop,
                   [self = shared_from_this(), response = std::move(response)] { self->write_response(response); });
  }

  std::stop_token watch_client() override {
    if (m_quota == nullptr) {
      if (m_all.watched.is_full()) {
        throw m_all.watched.refusal();
      }
      watch_within(m_all.watched);
    }
    return m_client_gone.get_token();
  }

  void begin_stream(std::function<void()> on_closed) override {
    if (m_quota == nullptr) {
      if (m_all.streams.is_full()) {
        on_closed();
        throw m_all.streams.refusal();
      }
      watch_within(m_all.streams);
    }
    m_on_closed = std::move(on_closed);
    send(message_text(200, {{"content-type", "text/event-stream"}, {"x-accel-buffering", "no"}},
                      "connection: close\r\n", ": open\n\n"),
         [] {});
    beat();
  }

  void send(std::string frames, std::function<void()> on_sent) override {
    asio::dispatch(m_all.loop,
                   [self = shared_from_this(), frames = std::move(frames), on_sent = std::move(on_sent)]() mutable {
                     self->m_queued = self->m_queued.empty() ? std::move(frames) : self->m_queued + frames;
                     self->m_on_queued_sent = std::move(on_sent);
                     self->flush();
                   });
  }

  void end_stream() override { close(); }

  void wind_down() override {
    m_client_gone.request_stop();
    if (!m_under_way || m_on_closed) {
      close();
    }
  }

  Clock::time_point expendable_from() const override { return m_expendable_from; }

  void give_way() override {
    ErrorCode ignored;
    if (!m_under_way && m_keep_alive) {
      if (!m_parser->got_some() && m_socket.available(ignored) > 0) {
        m_expendable_from = Clock::now() + k_grace;
        return;
      }
      const Response refusal = problem_response(503, "daemon_busy", "the daemon has too many connections; try again");
      m_keep_alive = m_head_only = false;
      m_socket.non_blocking(true, ignored);
      m_socket.write_some(asio::buffer(serialize(refusal)), ignored);
    }
    close();
  }

  void close() {
    const auto self = shared_from_this();
    ErrorCode ignored;
    m_socket.close(ignored);
    m_timer.cancel();
    m_on_queued_sent = nullptr;
    m_client_gone.request_stop();
    set_under_way(false);
    leave_quota();
    count_arriving(0);
    if (const auto on_closed = std::exchange(m_on_closed, nullptr)) {
      on_closed();
    }
    if (m_all.is_crowded()) {
      m_all.on_closed_in_crowd();
    }
    m_all.open.erase(self);
  }

private:
  void watch_within(Quota& quota) {
    m_quota = &quota;
    ++quota.taken;
    m_client_gone = std::stop_source();
    m_socket.async_wait(tcp::socket::wait_read, [self = shared_from_this(), gone = m_client_gone](ErrorCode error) {
      if (!error && self->m_socket.available(error) == 0) {
        gone.request_stop();
        if (self->m_on_closed) {
          self->close();
        }
      }
    });
  }

  void leave_quota() {
    if (Quota* const quota = std::exchange(m_quota, nullptr)) {
      --quota->taken;
    }
  }

  void count_arriving(std::size_t bytes) {
    m_all.arriving_bytes -= std::exchange(m_arriving_bytes, bytes);
    m_all.arriving_bytes += bytes;
  }

  /// Answers a request whose body has not been read, after which the connection cannot be used again.
  void refuse(const Error& refusal) {
    count_arriving(0);
    m_parser.reset();
    set_under_way(true);
    m_keep_alive = m_head_only = false;
    respond(problem_response(refusal));
  }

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
    if (m_all.body_limit && (!length || *length > k_large_read_bytes)) {
      try {
        m_body_limit = m_all.body_limit(head());
      } catch (const Error& refusal) {
        refuse(refusal);
        return;
      }
    }
    m_parser->body_limit(m_body_limit);
    m_parser->eager(true);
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
    beast::http::async_read_some(m_socket, m_buffer, *m_parser,
                                 [self = shared_from_this()](ErrorCode error, std::size_t) {
                                   error || self->m_parser->is_done() ? self->on_request(error) : self->on_body_part();
                                 });
  }

  void on_body_part() {
    if (!m_socket.is_open()) {
      return;
    }
    const std::size_t before = m_arriving_bytes;
    count_arriving(m_parser->get().body().size());
    if (m_arriving_bytes / k_large_read_bytes > before / k_large_read_bytes) { // It is no slow sender.
      m_expendable_from = Clock::now() + k_grace_for_transfer;
    }
    if (m_all.arriving_bytes > k_most_arriving_bytes) {
      refuse({ErrorKind::unavailable, "daemon_busy",
              fmt::format("the daemon receives at most {} MiB of bodies at once; try again later",
                          k_most_arriving_bytes >> 20U)});
    } else {
      read_body();
    }
  }

  void on_request(ErrorCode error) {
    count_arriving(0);
    const bool malformed = error.category() == make_error_code(beast::http::error::bad_method).category() &&
                           error != beast::http::error::end_of_stream && error != beast::http::error::partial_message;
    if (!m_socket.is_open() || (error && !malformed)) {
      close();
      return;
    }
    m_timer.cancel();
    m_expendable_from = k_never;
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
      m_all.handler(std::move(request), shared_from_this());
    }
  }

  std::string serialize(const Response& response) const {
    const std::string framing = fmt::format("connection: {}\r\ncontent-length: {}\r\n",
                                            m_keep_alive ? "keep-alive" : "close", response.body.size());
    return message_text(response.status, response.headers, framing, m_head_only ? std::string_view() : response.body);
  }

  void write_response(const Response& response) {
    ErrorCode ignored;
    m_socket.cancel(ignored); // Stops watching the client.
    m_client_gone = std::stop_source(std::nostopstate);
    leave_quota();
    m_expendable_from = Clock::now() + k_grace_for_transfer;
    m_keep_alive = m_keep_alive && !m_all.stopping && !m_all.is_crowded();
    close_after(m_all.stopping ? k_linger : k_transfer_timeout);
    write(serialize(response), [this] {
      set_under_way(false);
      if (m_all.stopping) {
        close();
      } else if (m_keep_alive) {
        read_request();
      } else {
        ErrorCode unconnected;
        m_socket.shutdown(tcp::socket::shutdown_send, unconnected);
        close_after(k_linger);
        m_expendable_from = Clock::now() + k_grace;
        m_buffer.clear();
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

  void when_timer_ends(Clock::duration delay, void (BeastConnection::*action)()) {
    m_timer.expires_after(delay);
    m_timer.async_wait([self = shared_from_this(), action](ErrorCode cancelled) {
      if (!cancelled && self->m_socket.is_open()) {
        ((*self).*action)();
      }
    });
  }

  void close_after(Clock::duration delay) { when_timer_ends(delay, &BeastConnection::close); }

  void beat() {
    if (!m_writing) {
      send(": heartbeat\n\n", [] {});
    }
    when_timer_ends(k_heartbeat_interval, &BeastConnection::beat);
  }

  void set_under_way(bool under_way) {
    if (std::exchange(m_under_way, under_way) != under_way) {
      m_all.exchanges_under_way += under_way ? 1 : -1;
      m_all.last_exchange = Clock::now();
      m_keeps_loop_alive.reset();
      if (under_way) {
        m_keeps_loop_alive.emplace(m_all.loop.get_executor());
      }
    }
  }

  Connections& m_all;
  tcp::socket m_socket;
  asio::steady_timer m_timer;
  beast::flat_buffer m_buffer{2 * k_large_read_bytes}; ///< Beast itself sets no limit to a chunk's size line.
  std::optional<beast::http::request_parser<beast::http::string_body>> m_parser;
  std::optional<asio::executor_work_guard<asio::io_context::executor_type>> m_keeps_loop_alive;
  std::size_t m_body_limit = k_max_body_bytes;
  std::size_t m_arriving_bytes = 0;
  Clock::time_point m_expendable_from = k_never;
  Quota* m_quota = nullptr; ///< Set while the client is watched.
  std::string m_outgoing;
  std::string m_queued;
  std::function<void()> m_on_queued_sent;
  std::function<void()> m_on_closed; ///< Set while it is a stream.
  std::stop_source m_client_gone{std::nostopstate};
  bool m_under_way = false;
  bool m_writing = false;
  bool m_keep_alive = true;
  bool m_head_only = false;
};

} // namespace

void Connections::add(tcp::socket socket) {
  const auto connection = std::make_shared<BeastConnection>(*this, std::move(socket));
  open.insert(connection);
  connection->read_request();
}

} // namespace agentd::http
