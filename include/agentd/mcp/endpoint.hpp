#pragma once

#include "agentd/api/dispatcher.hpp"
#include "agentd/http/reply_cache.hpp"
#include "agentd/http/server.hpp"

namespace agentd::mcp {

/// Streamable HTTP at /mcp, with no sessions. Here the owner's token speaks only as a main agent.
void serve_http(api::Dispatcher& dispatcher, http::ReplyCache& replies, const http::Request& request,
                api::Caller caller, const std::shared_ptr<http::Exchange>& exchange);

} // namespace agentd::mcp
