#pragma once

#include "agentd/mcp/catalog.hpp"
#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

// MCP without a transport. Each request says which style it is in, so nothing is kept between them: the stateless style
// of 2026-07-28, or the one that opens with `initialize`.
namespace agentd::mcp {

constexpr const char* k_stateless_version = "2026-07-28";

enum class RpcCode {
  parse_error = -32700,
  invalid_request = -32600,
  unknown_method = -32601,
  invalid_params = -32602,
  internal = -32603,
  unknown_resource = -32002,
  header_mismatch = -32020,
  unsupported_version = -32022,
};

/// A JSON-RPC error, with the status that it has over HTTP.
class RpcError : public std::runtime_error {
public:
  RpcError(RpcCode code, const std::string& message, int http_status = 200, Json data = nullptr)
      : std::runtime_error(message), code(code), http_status(http_status), data(std::move(data)) {}

  RpcCode code;
  int http_status;
  Json data;
};

struct Message {
  Json id; ///< Null for a notification, and for a client's reply, which needs no answer either.
  std::string method;
  Json params;
  bool stateless = false;
};

/// Throws an RpcError.
Json parse_text(std::string_view text);

/// Throws an RpcError. `header_version` is HTTP's MCP-Protocol-Version, or "".
Message read_message(const Json& value, const std::string& header_version);

/// The protocol version in a stateless request's `_meta`.
std::string stated_version(const Message& message);

/// The result of a request that needs no daemon: handshakes, discovery and lists. Throws an RpcError.
std::optional<Json> answer_locally(const Message& message, const Audience& audience);

/// The lists never change, so a subscription is acknowledged and then hears nothing.
bool is_subscription(const Message& message);
Json subscription_acknowledgement(const Message& message);

/// Null if the client wants no progress.
const Json& progress_token(const Message& message);
Json progress_notification(const Message& message, int progress, const std::string& what);

/// The request as it is passed on.
std::string request_text(const Message& message);

/// The parts of its body that a stateless request repeats in HTTP headers, for proxies.
std::map<std::string, std::string> repeated_headers(const Message& message);

/// Gets the reply to a message exactly once, on any thread: one line of JSON without its end, or "" if there is none.
using Replier = std::function<void(std::string)>;

/// Hands `receive` a message, or each message of a batch, whose replies then go back together. An RpcError that
/// `receive` throws becomes that message's reply.
void receive_all(const Json& value, const std::function<void(const Json&, const Replier&)>& receive,
                 const Replier& reply);

/// What a request that needs the daemon asks of it.
struct Invocation {
  const api::Operation* operation;
  Json arguments;
};

/// Throws an RpcError.
Invocation to_invocation(const Message& message);

/// The whole reply to such a request, from the operation's reply or its error.
std::string reply_with(const Message& message, const Json& operation_reply);
std::string reply_with(const Message& message, const Error& error);

std::string result_reply(const Message& message, Json result);

/// `request` is whatever was received; its id is used if it has a valid one.
std::string error_reply(const Json& request, const RpcError& error);

} // namespace agentd::mcp
