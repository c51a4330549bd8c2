// An HTTP client for 127.0.0.1 that costs less than the servers that it measures, and checks every reply.
// Usage: load_client requests|events PORT TOKEN PATH BODY EXPECTED CONNECTIONS ...
// An empty BODY makes a GET. In PATH, BODY and EXPECTED, each # stands for the request's number.
//
//   requests ... SECONDS PERIOD   Keeps a request under way on each connection. Numbers start again after PERIOD.
//                                 Prints how many were answered, and the seconds that it took.
//   events ... ROUNDS SHM_FILE    The connections read /api/v1/events while one more makes a request a round. Prints,
//                                 for each round and connection, the milliseconds from the commit to its event.

#include <array>
#include <chrono>
#include <iostream>
#include <span>
#include <system_error>
#include <thread>
#include <vector>

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds k_patience{60'000};
constexpr std::chrono::milliseconds k_pause_between_rounds{5};

template <typename Result>
Result checked(Result result, const char* call) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category(), call);
  }
  return result;
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::string numbered(std::string text, long number) {
  for (std::size_t at = 0; (at = text.find('#', at)) != std::string::npos;) {
    text.replace(at, 1, std::to_string(number));
  }
  return text;
}

struct Request {
  std::string token;
  std::string path;
  std::string body;
  std::string expected;
};

class Connection {
public:
  explicit Connection(int port) : m_socket(checked(socket(AF_INET, SOCK_STREAM, 0), "socket")) {
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    checked(connect(m_socket, reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
    const int on = 1;
    checked(setsockopt(m_socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
  }

  int descriptor() const { return m_socket; }

  void send(const Request& request, long number) {
    const std::string body = numbered(request.body, number);
    const std::string text = (body.empty() ? "GET " : "POST ") + numbered(request.path, number) +
                             " HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer " + request.token +
                             "\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
    checked(write(m_socket, text.data(), text.size()), "write");
    m_expected = numbered(request.expected, number);
  }

  /// Reads once. True if that completes the reply; throws if it is not the right one.
  bool read_reply() {
    constexpr std::string_view k_length = "ength: "; // In either case.
    receive();
    const std::size_t head = m_received.find("\r\n\r\n");
    if (head == std::string::npos ||
        m_received.size() < head + 4 + std::atol(&m_received.at(m_received.find(k_length) + k_length.size()))) {
      return false;
    }
    if (!m_received.starts_with("HTTP/1.1 20") || m_received.find(m_expected, head) == std::string::npos) {
      throw std::runtime_error("expected " + m_expected + " in " + m_received);
    }
    m_received.clear();
    return true;
  }

  /// Reads once. True if that completes a frame that starts with `start` and holds `expected`.
  bool read_frame(std::string_view start, std::string_view expected) {
    receive();
    if (m_received.find("\n\n", m_received.find(expected, m_received.find(start))) == std::string::npos) {
      return false;
    }
    m_received.clear();
    return true;
  }

private:
  void receive() {
    static std::array<char, 1U << 16U> chunk;
    const auto size = checked(read(m_socket, chunk.data(), chunk.size()), "read");
    if (size == 0) {
      throw std::runtime_error("the server hung up after: " + m_received);
    }
    m_received.append(chunk.data(), size);
  }

  int m_socket; ///< Closed when the program ends.
  std::string m_received;
  std::string m_expected;
};

class Crowd {
public:
  Crowd(int port, std::size_t size) : m_ready(size) {
    m_connections.reserve(size);
    while (m_connections.size() < size) {
      Connection& added = m_connections.emplace_back(port);
      epoll_event interest{EPOLLIN, {&added}};
      checked(epoll_ctl(m_epoll, EPOLL_CTL_ADD, added.descriptor(), &interest), "epoll_ctl");
    }
  }

  std::span<Connection> connections() { return m_connections; }

  /// Calls `on_readable` until it has returned true as often as there are connections.
  template <typename Action>
  void read_until_done(Action on_readable) {
    for (std::size_t done = 0; done < m_connections.size();) {
      const int count = epoll_wait(m_epoll, m_ready.data(), static_cast<int>(m_ready.size()), k_patience.count());
      if (checked(count, "epoll_wait") == 0) {
        throw std::runtime_error("the server fell silent");
      }
      for (const epoll_event& event : std::span(m_ready).first(count)) {
        done += on_readable(*static_cast<Connection*>(event.data.ptr)) ? 1 : 0;
      }
    }
  }

private:
  int m_epoll = checked(epoll_create1(0), "epoll_create1");
  std::vector<Connection> m_connections;
  std::vector<epoll_event> m_ready;
};

void measure_requests(Crowd& crowd, const Request& request, double seconds, long period) {
  const auto start = Clock::now();
  long sent = 0;
  for (Connection& connection : crowd.connections()) {
    connection.send(request, sent++ % period);
  }
  crowd.read_until_done([&](Connection& connection) {
    if (!connection.read_reply()) {
      return false;
    }
    if (seconds_since(start) >= seconds) {
      return true;
    }
    connection.send(request, sent++ % period);
    return false;
  });
  std::cout << sent << ' ' << seconds_since(start) << '\n';
}

/// The third word of a SQLite database's -shm file counts its commits, and changes once one is on disk.
const volatile std::uint32_t& commit_counter(const std::string& shm_file) {
  const int file = checked(open(shm_file.c_str(), O_RDONLY), "open");
  const void* header = mmap(nullptr, 3 * sizeof(std::uint32_t), PROT_READ, MAP_SHARED, file, 0);
  checked(header == MAP_FAILED ? -1 : 0, "mmap");
  return static_cast<const volatile std::uint32_t*>(header)[2];
}

void measure_events(Crowd& crowd, Connection writer, const Request& request, long rounds, const std::string& shm_file) {
  for (Connection& connection : crowd.connections()) {
    connection.send({request.token, "/api/v1/events"}, 0);
  }
  crowd.read_until_done([](Connection& connection) { return connection.read_frame("HTTP/1.1 200", ": open"); });
  const volatile std::uint32_t& commits = commit_counter(shm_file);
  std::vector<double> delays;
  for (long round = 0; round < rounds; ++round) {
    std::this_thread::sleep_for(k_pause_between_rounds);
    const std::string expected = numbered(request.expected, round);
    const std::uint32_t before = commits;
    writer.send(request, round);
    const auto deadline = Clock::now() + k_patience;
    while (commits == before && Clock::now() < deadline) {
      std::this_thread::yield();
    }
    const auto committed = Clock::now();
    crowd.read_until_done([&](Connection& connection) {
      const bool arrived = connection.read_frame("event: task.created", expected);
      if (arrived) {
        delays.push_back(seconds_since(committed) * 1000);
      }
      return arrived;
    });
    while (!writer.read_reply()) {
    }
  }
  for (const double delay : delays) {
    std::cout << delay << '\n';
  }
}

} // namespace

int main(int count, char** values) try {
  const std::vector<std::string> arguments(values + 1, values + count);
  const int port = std::stoi(arguments.at(1));
  const Request request{arguments.at(2), arguments.at(3), arguments.at(4), arguments.at(5)};
  Crowd crowd(port, std::stoul(arguments.at(6)));
  if (arguments.at(0) == "events") {
    measure_events(crowd, Connection(port), request, std::stol(arguments.at(7)), arguments.at(8));
  } else {
    measure_requests(crowd, request, std::stod(arguments.at(7)), std::stol(arguments.at(8)));
  }
} catch (const std::exception& error) {
  std::cerr << "load_client: " << error.what() << '\n';
  return 1;
}
