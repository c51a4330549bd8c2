#pragma once

#include "agentd/tools/mcp_transport.hpp"
#include "agentd/util/json_fwd.hpp"

namespace agentd::tools {

/// How long to wait for a server.
struct Patience {
  Patience(Millis allowed, std::stop_token token)
      : deadline(std::chrono::steady_clock::now() + allowed), stop(std::move(token)) {}

  Millis left() const {
    return std::max(Millis(1), std::chrono::ceil<Millis>(deadline - std::chrono::steady_clock::now()));
  }

  std::chrono::steady_clock::time_point deadline;
  std::stop_token stop;
};

/// JSON-RPC with one MCP server, in the style that it speaks. Several threads may ask at once.
class McpSession {
public:
  virtual ~McpSession() = default;

  /// The request's result. `mirrored` are the values that a stateless request repeats in headers. Throws `rpc_error`,
  /// `timeout`, `stopped`, `session_expired` if the server did not act on it, or another code if the connection broke.
  /// The message of a `timeout` is only what there is to add to that fact.
  virtual Json ask(const std::string& method, const Json& params, const Patience& patience,
                   const std::map<std::string, std::string>& mirrored) = 0;

  virtual bool is_broken() = 0;
  virtual bool offers_tools() const = 0;
};

using OpenTransport = std::function<std::unique_ptr<McpTransport>(McpListener)>;

/// Finds out the server's style and greets it. Throws as `ask` does.
std::shared_ptr<McpSession> open_mcp_session(const OpenTransport& open, const Patience& patience);

} // namespace agentd::tools
