#pragma once

#include "agentd/platform/process.hpp"

#include <memory>

// Carries texts to and from an MCP server, without reading them.
namespace agentd::tools {

/// Both may be called on any thread, until the transport is destroyed.
struct McpListener {
  std::function<std::string(std::string_view message)> on_message; ///< Returns the answer to send back, or "".
  std::function<void(const std::string& how)> on_end;              ///< The server is gone: "it exited with 1".
};

struct McpLetter {
  std::string body;
  std::map<std::string, std::string> headers;
  std::function<bool()> is_answered; ///< Not set if no answer is due.
  Millis timeout{2000};
  std::stop_token stop;
};

/// An HTTP status that is not a success.
struct McpRefusal {
  int status = 0;
  std::string body;
  std::string advice;
  bool session_expired = false; ///< So the message was not acted on.
};

class McpTransport {
public:
  virtual ~McpTransport() = default;

  /// Over HTTP it waits for the answer, and throws as `platform::send` does. To a program it only queues the letter.
  virtual std::optional<McpRefusal> send(const McpLetter& letter) = 0;

  virtual bool is_program() const = 0;
};

/// Starts the program, which lasts as long as the result.
std::unique_ptr<McpTransport> open_mcp_program(platform::Command command, McpListener listener);

std::unique_ptr<McpTransport> open_mcp_url(const std::string& url, const std::map<std::string, std::string>& headers,
                                           const platform::Environment& environment, McpListener listener);

} // namespace agentd::tools
