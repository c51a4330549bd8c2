#pragma once

#include "agentd/http/server.hpp"

#include <boost/asio/ip/tcp.hpp>

#include <set>

// What the listener in server.cpp and its connections know of each other. All of it is for the loop alone.
namespace agentd::http {

/// Places for requests that may keep their connection for as long as they like.
struct Quota {
  const char* what;
  std::size_t most;
  std::size_t taken = 0;

  bool is_full() const { return taken >= most; }

  Error refusal() const {
    return {ErrorKind::unavailable, "daemon_busy",
            fmt::format("the daemon serves at most {} {} at once; try again when one has ended", most, what)};
  }
};

class Connection : public Exchange {
public:
  /// Closes it, except that a request under way still gets its answer.
  virtual void wind_down() = 0;

  /// From when it may be closed to make room: never while the server owes it an answer.
  virtual std::chrono::steady_clock::time_point expendable_from() const = 0;

  /// Closes it, unless a request has just come. A client that is too late learns that nothing was carried out.
  virtual void give_way() = 0;
};

struct Connections {
  /// Most descriptors are kept for the store, git and attempts. A watched request may run git, which takes several.
  Connections(boost::asio::io_context& loop, std::size_t descriptors)
      : loop(loop), most(descriptors * 3 / 8), streams{"event streams", descriptors / 8},
        watched{"requests that wait or use git", descriptors / 16} {}

  /// Serves the client until either side closes.
  void add(boost::asio::ip::tcp::socket socket);
  bool is_crowded() const { return open.size() > most; }

  boost::asio::io_context& loop;
  Server::Handler handler;
  Server::BodyLimit body_limit;
  std::function<void()> on_closed_in_crowd;

  std::set<std::shared_ptr<Connection>> open;
  const std::size_t most;
  Quota streams;
  Quota watched;
  std::size_t arriving_bytes = 0; ///< Of all bodies that are not yet whole.
  int exchanges_under_way = 0;
  std::chrono::steady_clock::time_point last_exchange = std::chrono::steady_clock::now();
  bool stopping = false;
};

} // namespace agentd::http
