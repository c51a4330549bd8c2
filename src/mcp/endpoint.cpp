#include "agentd/mcp/endpoint.hpp"

#include "agentd/mcp/protocol.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json_text.hpp"

namespace agentd::mcp {
namespace {

std::string decoded_header(const http::Request& request, const std::string& name) {
  constexpr std::string_view k_open = "=?base64?";
  constexpr std::string_view k_close = "?=";
  std::string value(trim(request.header(name)));
  if (!value.starts_with(k_open) || !value.ends_with(k_close) || value.size() < k_open.size() + k_close.size()) {
    return value;
  }
  try {
    return from_base64(value.substr(k_open.size(), value.size() - k_open.size() - k_close.size()));
  } catch (const Error&) {
    throw RpcError(RpcCode::header_mismatch, fmt::format("the header {} is not valid base64", name), 400);
  }
}

void check_headers(const http::Request& request, const Message& message) {
  for (const auto& [name, value] : repeated_headers(message)) {
    if (decoded_header(request, name) != value) {
      throw RpcError(RpcCode::header_mismatch, fmt::format("the header {} is missing or differs from the body", name),
                     400);
    }
  }
}

std::string frame(const std::string& message) {
  return "data: " + message + "\n\n";
}

http::Response reply_response(int status, std::string reply) {
  return {status, {{"content-type", "application/json"}}, std::move(reply) + "\n"};
}

/// One POST, which is answered with one JSON body or, if there is progress to tell, with a stream.
class Post : public std::enable_shared_from_this<Post> {
public:
  Post(api::Dispatcher& dispatcher, http::ReplyCache& replies, api::Caller caller,
       std::shared_ptr<http::Exchange> exchange)
      : m_dispatcher(dispatcher), m_replies(replies), m_caller(std::move(caller)), m_exchange(std::move(exchange)) {}

  void serve(const http::Request& request) {
    const Json value = parse_text(request.body);
    receive_all(
        value,
        [&](const Json& one, const Replier& reply) {
          try {
            receive(request, read_message(one, request.header("mcp-protocol-version")), !value.is_array(), reply);
          } catch (const RpcError& error) {
            m_status = value.is_array() ? m_status : error.http_status;
            throw;
          }
        },
        [self = shared_from_this()](std::string reply) { self->answer(std::move(reply)); });
  }

private:
  void receive(const http::Request& request, const Message& message, bool alone, const Replier& reply) {
    if (message.id.is_null()) {
      reply({});
      return;
    }
    check_headers(request, message);
    const Audience audience{m_caller.principal, m_caller.role,
                            http::parse_target(request.target).query.contains("attachments")};
    if (auto result = answer_locally(message, audience)) {
      reply(result_reply(message, std::move(*result)));
    } else if (!is_subscription(message)) {
      call(message, alone, reply);
    } else if (alone) {
      m_exchange->begin_stream([] {});
      m_exchange->send(frame(dump_json(subscription_acknowledgement(message))), [] {});
    } else {
      throw RpcError(RpcCode::invalid_request, "a subscription cannot be part of a batch");
    }
  }

  void call(const Message& message, bool alone, const Replier& reply) {
    auto [operation, arguments] = to_invocation(message);
    api::Request call{m_caller, std::move(arguments)};
    if (operation->cached && m_caller.principal == api::Principal::main_agent) {
      call_through_cache(*operation, std::move(call), message, reply);
      return;
    }
    if (operation->waits) {
      call.stop = m_exchange->watch_client();
    }
    if (operation->waits && alone && !progress_token(message).is_null()) {
      m_streaming = true;
      m_exchange->begin_stream([] {});
      call.on_progress = [exchange = m_exchange, message, told = 0](const std::string& what) mutable {
        exchange->send(frame(dump_json(progress_notification(message, ++told, what))), [] {});
      };
    }
    m_dispatcher.dispatch(*operation, std::move(call),
                          [reply, message](const Json& result, const std::exception_ptr& error) {
                            reply(error ? reply_with(message, to_error(error)) : reply_with(message, result));
                          });
  }

  /// Main agents are one principal, so they can share replies. No route's target starts with a tool's name.
  void call_through_cache(const api::Operation& tool, api::Request call, const Message& message, const Replier& reply) {
    std::string key = tool.name + dump_json(call.arguments);
    const http::ReplyCache::Lookup kept = m_replies.find(key);
    if (kept.body) {
      reply(reply_with(message, ObjectText(*kept.body).seal()));
      return;
    }
    m_dispatcher.dispatch(tool, std::move(call),
                          [&replies = m_replies, key = std::move(key), version = kept.version, reply,
                           message](const Json& result, const std::exception_ptr& error) {
                            if (!error) {
                              replies.keep(key, version, dump_json(result));
                            }
                            reply(error ? reply_with(message, to_error(error)) : reply_with(message, result));
                          });
  }

  void answer(std::string reply) const {
    if (m_streaming) {
      m_exchange->send(frame(reply), [exchange = m_exchange] { exchange->end_stream(); });
    } else {
      m_exchange->respond(reply.empty() ? http::Response{202} : reply_response(m_status, std::move(reply)));
    }
  }

  api::Dispatcher& m_dispatcher;
  http::ReplyCache& m_replies;
  const api::Caller m_caller;
  const std::shared_ptr<http::Exchange> m_exchange;
  int m_status = 200;
  bool m_streaming = false;
};

} // namespace

void serve_http(api::Dispatcher& dispatcher, http::ReplyCache& replies, const http::Request& request,
                api::Caller caller, const std::shared_ptr<http::Exchange>& exchange) {
  if (request.method != "POST") {
    http::Response response = http::problem_response(405, "method_not_allowed", "send MCP messages with POST");
    response.headers["allow"] = "POST";
    exchange->respond(std::move(response));
    return;
  }
  if (caller.principal == api::Principal::owner) {
    caller.principal = api::Principal::main_agent;
  }
  try {
    std::make_shared<Post>(dispatcher, replies, std::move(caller), exchange)->serve(request);
  } catch (const RpcError& error) {
    exchange->respond(reply_response(error.http_status, error_reply({}, error)));
  }
}

} // namespace agentd::mcp
