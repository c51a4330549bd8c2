#include "agentd/http/client.hpp"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>

#include <poll.h>

namespace agentd::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using Parser = beast::http::response_parser<beast::http::string_body>;

constexpr std::size_t k_read_size = 65536;

Error lost(const boost::system::system_error& error) {
  return {ErrorKind::unavailable, "connection_lost",
          "the daemon stopped before it answered: " + error.code().message()};
}

} // namespace

struct Client::State {
  int port = 0;
  asio::io_context loop{1};
  tcp::socket socket{loop};
  beast::flat_buffer buffer;

  void connect() {
    // Nothing is due on an idle connection, so one that is readable has been closed.
    pollfd idle{socket.native_handle(), POLLIN};
    if (socket.is_open() && poll(&idle, 1, 0) == 0) {
      return;
    }
    socket = tcp::socket(loop);
    buffer.clear();
    try {
      socket.connect({asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)});
      socket.set_option(tcp::no_delay(true));
    } catch (const boost::system::system_error& error) {
      socket.close();
      throw Error(ErrorKind::unavailable, "connection_refused",
                  fmt::format("cannot reach the daemon on port {}: {}", port, error.code().message()));
    }
  }

  /// Sends a request, reads the head of its answer and lets `finish` read the rest.
  void exchange(const Request& request, const std::stop_token& stop, const std::function<void(Parser&)>& finish) {
    std::string bytes = fmt::format("{} {} HTTP/1.1\r\nhost: 127.0.0.1:{}\r\ncontent-length: {}\r\n", request.method,
                                    request.target, port, request.body.size());
    for (const auto& [name, value] : request.headers) {
      bytes.append(name).append(": ").append(printable_line(value)).append("\r\n");
    }
    bytes.append("\r\n").append(request.body);
    connect();
    try {
      const std::stop_callback hang_up(stop, [handle = socket.native_handle()] { ::shutdown(handle, SHUT_RDWR); });
      asio::write(socket, asio::buffer(bytes));
      Parser parser;
      parser.body_limit(std::numeric_limits<std::uint32_t>::max());
      buffer.reserve(k_read_size); // Beast reads no more at once than the buffer has room for.
      beast::http::read_header(socket, buffer, parser);
      finish(parser);
    } catch (const boost::system::system_error& error) {
      socket.close();
      throw lost(error);
    }
  }

  Response read_rest(Parser& parser) {
    if (!parser.is_done()) {
      beast::http::read(socket, buffer, parser);
    }
    return {static_cast<int>(parser.get().result_int()), {}, std::move(parser.get().body())};
  }

  void read_lines(const std::function<bool(std::string_view)>& on_line) {
    for (;;) {
      const std::string_view unread(static_cast<const char*>(buffer.data().data()), buffer.size());
      if (const auto end = unread.find('\n'); end == std::string_view::npos) {
        buffer.commit(socket.read_some(buffer.prepare(k_read_size)));
      } else if (on_line(unread.substr(0, end))) {
        buffer.consume(end + 1);
      } else {
        return;
      }
    }
  }
};

Client::Client(int port) : m_state(std::make_unique<State>()) {
  m_state->port = port;
}
Client::~Client() = default;

Response Client::send(const Request& request, const std::stop_token& stop, const LineSink& on_line) {
  Response response;
  bool streamed = false;
  m_state->exchange(request, stop, [&](Parser& parser) {
    streamed = on_line && parser.get()["content-type"] == "text/event-stream";
    if (streamed) {
      m_state->read_lines(on_line);
    } else {
      response = m_state->read_rest(parser);
    }
  });
  if (streamed) {
    m_state->socket.close();
  }
  return response;
}

} // namespace agentd::http
