// The least that a Beast server can do, as a yardstick: one loop, no routes, no checks and no JSON.
// Usage: bare_server DATABASE REPLY. It prints its port, and serves until it is killed.
//   GET /events   a stream of server-sent events
//   GET           REPLY, from memory
//   POST          stores the body in a durable group commit, sends it to the streams, and then echoes it

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <sqlite3.h>

#include <condition_variable>
#include <iostream>
#include <thread>

namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;

struct Session;
using Sessions = std::vector<std::shared_ptr<Session>>;

struct Server {
  std::string reply;
  asio::io_context loop{1};
  tcp::acceptor acceptor{loop, {asio::ip::address_v4::loopback(), 0}};
  Sessions streams;
  std::mutex mutex;
  std::condition_variable write_queued;
  Sessions writes;

  void accept();
  void commit_forever(const char* file);
  void announce(const Sessions& batch);
};

struct Session : std::enable_shared_from_this<Session> {
  Server& server;
  tcp::socket socket;
  boost::beast::flat_buffer buffer;
  http::request<http::string_body> request;
  http::response<http::string_body> response;

  Session(Server& owner, tcp::socket accepted) : server(owner), socket(std::move(accepted)) {}

  void read() {
    request = {};
    http::async_read(socket, buffer, request, [self = shared_from_this()](ErrorCode error, std::size_t) {
      if (!error) {
        self->handle();
      }
    });
  }

  void handle() {
    if (request.method() == http::verb::post) {
      const std::lock_guard lock(server.mutex);
      server.writes.push_back(shared_from_this());
      server.write_queued.notify_one();
    } else if (request.target().ends_with("/events")) {
      stream("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n: open\n\n");
      server.streams.push_back(shared_from_this());
    } else {
      respond(http::status::ok, server.reply);
    }
  }

  void respond(http::status status, const std::string& body) {
    response = {status, request.version(), body};
    response.set(http::field::content_type, "application/json");
    response.prepare_payload();
    http::async_write(socket, response, [self = shared_from_this()](ErrorCode error, std::size_t) {
      if (!error) {
        self->read();
      }
    });
  }

  /// One system call, with no queue: the benchmark's readers never stall.
  void stream(std::string_view text) {
    ErrorCode error;
    asio::write(socket, asio::buffer(text), error);
    if (error) {
      socket.close(error);
    }
  }
};

void Server::accept() {
  acceptor.async_accept([this](ErrorCode error, tcp::socket socket) {
    socket.set_option(tcp::no_delay(true), error);
    std::make_shared<Session>(*this, std::move(socket))->read();
    accept();
  });
}

void Server::commit_forever(const char* file) {
  sqlite3* database = nullptr;
  const auto require = [&](int status) {
    if (status != SQLITE_OK && status != SQLITE_DONE) {
      throw std::runtime_error(sqlite3_errmsg(database));
    }
  };
  const auto execute = [&](const char* sql) { require(sqlite3_exec(database, sql, nullptr, nullptr, nullptr)); };
  require(sqlite3_open(file, &database));
  execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE writes (body TEXT)");
  sqlite3_stmt* insert = nullptr;
  require(sqlite3_prepare_v2(database, "INSERT INTO writes VALUES (?)", -1, &insert, nullptr));
  std::cout << acceptor.local_endpoint().port() << std::endl;
  for (;;) {
    std::unique_lock lock(mutex);
    write_queued.wait(lock, [&] { return !writes.empty(); });
    Sessions batch = std::exchange(writes, {});
    lock.unlock();
    execute("BEGIN IMMEDIATE");
    for (const auto& session : batch) {
      require(sqlite3_bind_text(insert, 1, session->request.body().c_str(), -1, SQLITE_STATIC));
      require(sqlite3_step(insert));
      require(sqlite3_reset(insert));
    }
    execute("COMMIT");
    asio::post(loop, [this, batch = std::move(batch)] { announce(batch); });
  }
}

void Server::announce(const Sessions& batch) {
  std::erase_if(streams, [](const auto& session) { return !session->socket.is_open(); });
  std::string frames;
  for (const auto& session : batch) {
    frames += streams.empty() ? "" : "event: task.created\ndata: " + session->request.body() + "\n\n";
  }
  for (const auto& session : streams) {
    session->stream(frames);
  }
  for (const auto& session : batch) {
    session->respond(http::status::created, session->request.body());
  }
}

} // namespace

int main(int count, char** arguments) {
  if (count != 3) {
    std::cerr << "usage: bare_server DATABASE REPLY\n";
    return 2;
  }
  Server server{arguments[2]};
  const std::jthread writer([&] { server.commit_forever(arguments[1]); });
  server.accept();
  server.loop.run();
}
