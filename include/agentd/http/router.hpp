#pragma once

#include "agentd/api/dispatcher.hpp"
#include "agentd/http/event_feed.hpp"
#include "agentd/http/reply_cache.hpp"

namespace agentd::http {

/// Checks a request's Host, Origin and token, and turns it into an operation.
class Router {
public:
  using McpHandler = std::function<void(const Request&, api::Caller, const std::shared_ptr<Exchange>&)>;

  Router(api::Dispatcher& dispatcher, EventFeed& events, ReplyCache& replies, engine::TaskTokens& task_tokens,
         std::string owner_token, McpHandler mcp);

  void handle(Request request, const std::shared_ptr<Exchange>& exchange);

  /// More than usual for a route that takes a file. Throws if the caller may not use that route.
  std::size_t body_limit(const Request& head) const;

private:
  struct Route {
    std::string method;
    Strings segments;
    const api::Operation* operation;
  };

  api::Caller authenticate(const Request& request) const;
  void dispatch(const api::Operation& operation, const Request& request, api::Request call,
                const std::shared_ptr<Exchange>& exchange);
  void read_through_cache(const Route& route, const Request& request, const Target& target, api::Request call,
                          const std::shared_ptr<Exchange>& exchange);
  void route(Request request, const Target& target, const std::shared_ptr<Exchange>& exchange);

  api::Dispatcher& m_dispatcher;
  EventFeed& m_events;
  ReplyCache& m_replies;
  engine::TaskTokens& m_task_tokens;
  const std::string m_owner_token;
  const McpHandler m_mcp;
  std::vector<Route> m_routes;
};

} // namespace agentd::http
