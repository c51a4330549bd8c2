#pragma once

#include "agentd/http/message.hpp"
#include "agentd/util/duration.hpp"

#include <functional>
#include <memory>
#include <stop_token>

namespace agentd::http {

/// The way back to whoever sent a request. `respond` and `send` may be called from any thread.
class Exchange {
public:
  virtual ~Exchange() = default;

  virtual void respond(Response response) = 0;

  /// Requested when the client hangs up or the server stops. Throws `daemon_busy` if too many are watched.
  virtual std::stop_token watch_client() = 0;

  /// Answers with a stream of server-sent events. A comment is sent whenever it has been quiet for a while.
  /// If there are too many streams, it calls `on_closed` and throws `daemon_busy`.
  virtual void begin_stream(std::function<void()> on_closed) = 0;

  /// `on_sent` runs on the loop, unless the stream closes first or a later send joins this one while it waits.
  virtual void send(std::string frames, std::function<void()> on_sent) = 0;
  virtual void end_stream() = 0;
};

/// The daemon's one event loop, serving HTTP on 127.0.0.1.
class Server {
public:
  using Handler = std::function<void(Request, const std::shared_ptr<Exchange>&)>;

  /// How large the body may be of a request whose head has come. An Error that it throws is the answer.
  using BodyLimit = std::function<std::size_t(const Request& head)>;

  Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// Returns the port, or nothing if it cannot be had. 0 asks for any free one.
  std::optional<int> listen(int port);

  /// Serves until `stop`, SIGINT, SIGTERM or SIGHUP, and then until the requests under way are answered.
  /// `body_limit` is asked only about a body that might exceed 64 KiB.
  void run(Handler handler, BodyLimit body_limit = nullptr);

  // These three may be called from any thread.
  void stop();
  void post(std::function<void()> work);

  /// There is one timer: setting it again replaces what it was to do.
  void after(Millis delay, std::function<void()> work);

  /// How long there has been no request or stream.
  Millis idle_for() const;

private:
  struct State;
  std::unique_ptr<State> m_state;
};

} // namespace agentd::http
