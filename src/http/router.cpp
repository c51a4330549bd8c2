#include "agentd/http/router.hpp"

#include "agentd/api/schema.hpp"
#include "agentd/attachments/limits.hpp"
#include "agentd/http/panel.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/log.hpp"

#include <algorithm>

namespace agentd::http {
namespace {

/// A web page can reach loopback too: under a name of its own that it points here, or across origins.
void require_local(const Request& request) {
  const std::string host = lower(request.header("host"));
  const std::string name = host.substr(0, host.find(':', host.find(']') + 1));
  const std::string port = host.substr(name.size());
  if ((name != "127.0.0.1" && name != "localhost" && name != "[::1]") ||
      port.find_first_not_of(":0123456789") != std::string::npos) {
    throw Error(ErrorKind::forbidden, "foreign_host", "the Host header must be 127.0.0.1 or localhost");
  }
  if (request.headers.contains("origin") && lower(request.header("origin")) != "http://" + host) {
    throw Error(ErrorKind::forbidden, "foreign_origin", "requests from other origins are refused");
  }
}

bool fits(const Strings& pattern, const Strings& segments) {
  return std::ranges::equal(pattern, segments, [](const std::string& part, const std::string& segment) {
    return part.starts_with('{') || part == segment;
  });
}

/// Adds the query's values, and those in the route's {braces}.
Json with_target(Json arguments, const Strings& pattern, const Target& target) {
  for (const auto& [name, value] : target.query) {
    arguments[name] = value;
  }
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at].starts_with('{')) {
      arguments[pattern[at].substr(1, pattern[at].size() - 2)] = target.segments[at];
    }
  }
  return arguments;
}

/// A type that a browser could run is never sent, as it would outlive the other headers in a blob: URL.
Response download(Json file) {
  static const Strings k_inert_types = {"image/png",       "image/jpeg",      "image/gif",  "image/webp",
                                        "application/pdf", "application/zip", "text/plain", "text/csv"};
  const std::string type = text_member(file, "type");
  const std::string name = fs::path(text_member(file, "name")).filename();
  std::string ascii_name = name; // For clients, such as curl, that know no other.
  std::ranges::replace_if(
      ascii_name, [](unsigned char c) { return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '%'; }, '_');
  return {200,
          {{"content-type", contains(k_inert_types, type) ? type : "application/octet-stream"},
           {"content-disposition",
            fmt::format(R"(attachment; filename="{}"; filename*=UTF-8''{})", ascii_name, escape(name))},
           {"content-security-policy", "sandbox; default-src 'none'"}},
          std::move(file.at("bytes").get_ref<std::string&>())};
}

Response error_response(const std::exception_ptr& exception) {
  const Error error = to_error(exception);
  if (error.kind() == ErrorKind::internal) {
    log::error(error.what());
  }
  return problem_response(error);
}

} // namespace

Router::Router(api::Dispatcher& dispatcher, EventFeed& events, ReplyCache& replies, engine::TaskTokens& task_tokens,
               std::string owner_token, McpHandler mcp)
    : m_dispatcher(dispatcher), m_events(events), m_replies(replies), m_task_tokens(task_tokens),
      m_owner_token(std::move(owner_token)), m_mcp(std::move(mcp)) {
  for (const api::Operation& operation : api::operations()) {
    if (!operation.route.empty()) {
      m_routes.push_back({operation.method(), split(k_api_prefix + operation.path(), '/'), &operation});
    }
  }
}

api::Caller Router::authenticate(const Request& request) const {
  constexpr std::string_view k_scheme = "bearer ";
  const std::string header = request.header("authorization");
  const std::string_view token = lower(header.substr(0, k_scheme.size())) == k_scheme
                                     ? trim(std::string_view(header).substr(k_scheme.size()))
                                     : "";
  if (same_secret(token, m_owner_token)) {
    const std::string checkout = request.header(k_checkout_header);
    return {.holder = request.header(k_holder_header),
            .checkout = checkout.empty() ? "" : parse_target("/?folder=" + checkout).query["folder"],
            .environment = request.header(k_environment_header)};
  }
  if (const auto attempt = m_task_tokens.find(token)) {
    return {api::Principal::launched_agent, *attempt, engine::role_in(token)};
  }
  throw Error(ErrorKind::unauthenticated, "unauthorized",
              token.empty() ? "send \"Authorization: Bearer TOKEN\" with the output of `agentd token`"
                            : "this token is not valid here, or its attempt has ended");
}

std::size_t Router::body_limit(const Request& head) const {
  require_local(head);
  const api::Caller caller = authenticate(head);
  const Target target = parse_target(head.target);
  for (const Route& route : m_routes) {
    if (route.operation->takes_file && route.method == head.method && fits(route.segments, target.segments)) {
      route.operation->authorize(caller.principal, caller.role);
      return attachments::k_max_bytes;
    }
  }
  return k_max_body_bytes;
}

void Router::handle(Request request, const std::shared_ptr<Exchange>& exchange) {
  try {
    require_local(request);
    const Target target = parse_target(request.target);
    const std::string first = target.segments.empty() ? "" : target.segments.front();
    if (first == "api") {
      route(std::move(request), target, exchange);
    } else if (first == "mcp" && target.segments.size() == 1) {
      m_mcp(request, authenticate(request), exchange);
    } else if (request.method != "GET") {
      exchange->respond(problem_response(404, "not_found", fmt::format("the API is below {}", k_api_prefix)));
    } else {
      exchange->respond(first == "healthz" ? json_response(200, {{"status", "ok"}}) : serve_panel(target.segments));
    }
  } catch (const std::exception&) {
    exchange->respond(error_response(std::current_exception()));
  }
}

void Router::route(Request request, const Target& target, const std::shared_ptr<Exchange>& exchange) {
  api::Request call{.caller = authenticate(request)};
  Strings other_methods;
  for (const Route& route : m_routes) {
    if (!fits(route.segments, target.segments)) {
      continue;
    }
    if (route.method != request.method) {
      other_methods.push_back(route.method);
      continue;
    }
    route.operation->authorize(call.caller.principal, call.caller.role);
    if (route.operation->cached && request.body.empty()) {
      read_through_cache(route, request, target, std::move(call), exchange);
      return;
    }
    if (route.operation->body != nullptr || route.operation->takes_file) {
      call.body = std::move(request.body);
    } else if (!trim(request.body).empty() && !(call.arguments = parse_json(request.body)).is_object()) {
      throw bad_input("invalid_argument", "the body must be a JSON object");
    }
    call.arguments = with_target(std::move(call.arguments), route.segments, target);
    dispatch(*route.operation, request, std::move(call), exchange);
    return;
  }
  if (other_methods.empty()) {
    throw not_found("not_found", fmt::format("there is no such route; {}/openapi.json lists them", k_api_prefix));
  }
  Response response = problem_response(405, "method_not_allowed", "this route takes " + join(other_methods));
  response.headers["allow"] = join(other_methods);
  exchange->respond(std::move(response));
}

void Router::read_through_cache(const Route& route, const Request& request, const Target& target, api::Request call,
                                const std::shared_ptr<Exchange>& exchange) {
  ReplyCache::Lookup kept = m_replies.find(request.target);
  if (kept.body) {
    exchange->respond({200, {{"content-type", "application/json"}}, std::move(*kept.body)});
    return;
  }
  call.arguments = with_target(std::move(call.arguments), route.segments, target);
  m_dispatcher.dispatch(*route.operation, std::move(call),
                        [&replies = m_replies, key = request.target, version = kept.version,
                         exchange](const Json& reply, const std::exception_ptr& error) {
                          Response response = error ? error_response(error) : json_response(200, reply);
                          if (!error) {
                            replies.keep(key, version, response.body);
                          }
                          exchange->respond(std::move(response));
                        });
}

void Router::dispatch(const api::Operation& operation, const Request& request, api::Request call,
                      const std::shared_ptr<Exchange>& exchange) {
  if (const auto* stream = std::get_if<api::EventStream>(&operation.handler)) {
    if (const std::string resumed = request.header("last-event-id"); !resumed.empty()) {
      call.arguments["after"] = resumed;
    }
    const Json arguments = api::checked_arguments(operation, call.arguments);
    m_events.subscribe(exchange, member(arguments, "after").get<std::optional<std::int64_t>>(),
                       text_member(arguments, "run"), stream->with_drafts);
    return;
  }
  call.idempotency_key = request.method == "POST" ? request.header("idempotency-key") : "";
  if (std::holds_alternative<api::Job>(operation.handler) && !operation.urgent) {
    call.stop = exchange->watch_client();
  }
  const bool as_text = operation.text != nullptr && request.header("accept").starts_with("text/");
  m_dispatcher.dispatch(
      operation, std::move(call), [&operation, exchange, as_text](Json reply, const std::exception_ptr& error) {
        if (error) {
          exchange->respond(error_response(error));
        } else if (operation.gives_file) {
          exchange->respond(download(std::move(reply)));
        } else if (as_text) {
          exchange->respond({200, {{"content-type", "text/plain; charset=utf-8"}}, text_member(reply, operation.text)});
        } else {
          exchange->respond(json_response(operation.status, reply));
        }
      });
}

} // namespace agentd::http
