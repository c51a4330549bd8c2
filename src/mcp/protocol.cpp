#include "agentd/mcp/protocol.hpp"

#include "agentd/util/version.hpp"

#include <mutex>

namespace agentd::mcp {
namespace {

const Strings& handshake_versions() {
  static const Strings versions = {"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};
  return versions;
}

Strings all_versions() {
  Strings versions = {k_stateless_version};
  append_new(versions, handshake_versions());
  return versions;
}

std::string meta_key(std::string_view name) {
  return fmt::format("io.modelcontextprotocol/{}", name);
}
const Json& meta(const Message& message, std::string_view name) {
  return member(member(message.params, "_meta"), meta_key(name));
}
bool is_valid_id(const Json& id) {
  return id.is_string() || id.is_number_integer();
}

Json server_info() {
  return {{"name", "agentd"}, {"version", version()}};
}

void check_stateless(const Message& message) {
  if (!meta(message, "protocolVersion").is_string() || !meta(message, "clientCapabilities").is_object()) {
    throw RpcError(
        RpcCode::invalid_params,
        fmt::format("params._meta needs {} and {}", meta_key("protocolVersion"), meta_key("clientCapabilities")), 400);
  }
  if (stated_version(message) != k_stateless_version) {
    throw RpcError(RpcCode::unsupported_version, "unsupported protocol version", 400,
                   {{"supported", all_versions()}, {"requested", stated_version(message)}});
  }
}

Json only_page(const Message& message, Json result) {
  if (!member(message.params, "cursor").is_null()) {
    throw RpcError(RpcCode::invalid_params, "every list has one page, so there is no cursor");
  }

  return result;
}

/// Clients show the model only one of the two forms, so each has everything.
std::string tool_reply(const Message& message, const Json& reply) {
  const std::string text = dump_json(reply);
  Json result = {{"isError", member(reply, "ok") == false}};
  result["content"].push_back({{"type", "text"}, {"text", text}});
  // The same text goes in as the last member of `result`, which spares writing a long reply out again.
  std::string whole = result_reply(message, std::move(result));
  whole.resize(whole.size() - std::string_view("}}").size());
  whole.append(R"(,"structuredContent":)").append(text).append("}}");
  return whole;
}

} // namespace

Json parse_text(std::string_view text) {
  try {
    return parse_json(text);
  } catch (const Error& error) {
    throw RpcError(RpcCode::parse_error, error.what(), 400);
  }
}

Message read_message(const Json& value, const std::string& header_version) {
  const bool is_reply =
      value.is_object() && !value.contains("method") && (value.contains("result") || value.contains("error"));
  if (is_reply) {
    return {};
  }
  if (member(value, "jsonrpc") != "2.0" || !member(value, "method").is_string() ||
      (value.contains("id") && !is_valid_id(value["id"]))) {
    throw RpcError(RpcCode::invalid_request,
                   R"(a request is an object with "jsonrpc": "2.0", a method, and a text or integer id)", 400);
  }
  Message message{member(value, "id"), value["method"], member(value, "params")};
  if (!message.id.is_null() && !message.params.is_null() && !message.params.is_object()) {
    throw RpcError(RpcCode::invalid_params, "params must be an object");
  }
  message.stateless = !meta(message, "protocolVersion").is_null() || message.method == "server/discover" ||
                      message.method == "subscriptions/listen" ||
                      (!header_version.empty() && !contains(handshake_versions(), header_version));
  return message;
}

std::string stated_version(const Message& message) {
  return text_member(member(message.params, "_meta"), meta_key("protocolVersion"));
}

std::optional<Json> answer_locally(const Message& message, const Audience& audience) {
  const std::string& method = message.method;
  if (message.stateless) {
    check_stateless(message);
  }
  if (method == "tools/call" || method == "resources/read" || is_subscription(message)) {
    return std::nullopt;
  }
  if (method == "tools/list") {
    return only_page(message, list_tools(audience));
  }
  if (method == "resources/list") {
    return only_page(message, list_resources(audience));
  }
  if (method == "resources/templates/list") {
    return only_page(message, {{"resourceTemplates", Json::array()}});
  }
  if (method == "prompts/list") {
    return only_page(message, list_prompts(audience));
  }
  if (method == "prompts/get") {
    try {
      return get_prompt(audience, text_member(message.params, "name"), member(message.params, "arguments"));
    } catch (const Error& error) {
      throw RpcError(RpcCode::invalid_params, error.what());
    }
  }
  if (method == "server/discover") {
    Json result = introduction(audience);
    result["supportedVersions"] = all_versions();
    return only_page(message, std::move(result));
  }
  if (method == "initialize" && !message.stateless) {
    const std::string asked = text_member(message.params, "protocolVersion");
    Json result = introduction(audience);
    result["protocolVersion"] = contains(handshake_versions(), asked) ? asked : handshake_versions().front();
    result["serverInfo"] = server_info();
    return result;
  }
  if (method == "ping" && !message.stateless) {
    return Json::object();
  }
  throw RpcError(RpcCode::unknown_method, "unknown method " + head(method, 80), message.stateless ? 404 : 200);
}

bool is_subscription(const Message& message) {
  return message.method == "subscriptions/listen";
}

Json subscription_acknowledgement(const Message& message) {
  Json params = {{"notifications", Json::object()}};
  params["_meta"][meta_key("subscriptionId")] = message.id;
  return {{"jsonrpc", "2.0"}, {"method", "notifications/subscriptions/acknowledged"}, {"params", params}};
}

const Json& progress_token(const Message& message) {
  static const Json none;
  const Json& token = member(member(message.params, "_meta"), "progressToken");
  return is_valid_id(token) ? token : none;
}

Json progress_notification(const Message& message, int progress, const std::string& what) {
  return {{"jsonrpc", "2.0"},
          {"method", "notifications/progress"},
          {"params", {{"progressToken", progress_token(message)}, {"progress", progress}, {"message", what}}}};
}

std::string request_text(const Message& message) {
  return fmt::format(R"({{"jsonrpc":"2.0","id":{},"method":{},"params":{}}})", dump_json(message.id),
                     dump_json(message.method), dump_json(message.params));
}

std::map<std::string, std::string> repeated_headers(const Message& message) {
  if (!message.stateless) {
    return {};
  }
  std::map<std::string, std::string> headers = {{"mcp-method", message.method}};
  if (!stated_version(message).empty()) {
    headers["mcp-protocol-version"] = stated_version(message);
  }
  if (message.method == "tools/call" || message.method == "prompts/get" || message.method == "resources/read") {
    headers["mcp-name"] = text_member(message.params, message.method == "resources/read" ? "uri" : "name");
  }
  return headers;
}

void receive_all(const Json& value, const std::function<void(const Json&, const Replier&)>& receive,
                 const Replier& reply) {
  constexpr std::size_t k_largest_batch = 100;
  const auto receive_one = [&](const Json& one, const Replier& replier) {
    try {
      receive(one, replier);
    } catch (const RpcError& error) {
      replier(error_reply(one, error));
    }
  };
  if (!value.is_array()) {
    receive_one(value, reply);
    return;
  }
  if (value.empty() || value.size() > k_largest_batch) {
    throw RpcError(RpcCode::invalid_request, fmt::format("a batch holds 1 to {} messages", k_largest_batch), 400);
  }
  struct Batch {
    std::mutex mutex;
    Strings replies;
    std::size_t unanswered = 0;
  };
  const auto batch = std::make_shared<Batch>();
  batch->unanswered = value.size();
  for (const Json& one : value) {
    receive_one(one, [batch, reply](std::string answer) {
      const std::lock_guard lock(batch->mutex);
      if (!answer.empty()) {
        batch->replies.push_back(std::move(answer));
      }
      if (--batch->unanswered == 0) {
        reply(batch->replies.empty() ? "" : "[" + join(batch->replies, ",") + "]");
      }
    });
  }
}

Invocation to_invocation(const Message& message) {
  if (message.method == "resources/read") {
    const std::string uri = text_member(message.params, "uri");
    const auto resource = std::ranges::find(api::operations(), uri, &api::Operation::uri);
    if (uri.empty() || resource == api::operations().end()) {
      throw RpcError(message.stateless ? RpcCode::invalid_params : RpcCode::unknown_resource, "unknown resource", 200,
                     {{"uri", uri}});
    }
    return {&*resource, Json::object()};
  }
  const std::string name = text_member(message.params, "name");
  const Json& arguments = member(message.params, "arguments");
  if (!arguments.is_null() && !arguments.is_object()) {
    throw RpcError(RpcCode::invalid_params, "arguments must be an object");
  }
  for (const api::Operation& operation : api::operations()) {
    if (operation.name == name && operation.is_tool()) {
      return {&operation, arguments.is_null() ? Json::object() : arguments};
    }
  }
  Strings names;
  for (const api::Operation& operation : api::operations()) {
    if (operation.is_tool()) {
      names.push_back(operation.name);
    }
  }
  throw RpcError(RpcCode::invalid_params, unknown_name("tool", name, names));
}

std::string reply_with(const Message& message, const Json& operation_reply) {
  if (message.method == "resources/read") {
    Json result;
    result["contents"].push_back(
        {{"uri", message.params["uri"]}, {"mimeType", "application/json"}, {"text", dump_json(operation_reply)}});
    return result_reply(message, std::move(result));
  }
  return tool_reply(message, operation_reply);
}

std::string reply_with(const Message& message, const Error& error) {
  if (message.method == "resources/read") {
    return error_reply({{"id", message.id}}, RpcError(RpcCode::internal, error.what()));
  }
  return reply_with(message, Json{{"ok", false}, {"code", error.code()}, {"error", error.what()}});
}

std::string result_reply(const Message& message, Json result) {
  if (message.stateless) {
    result["resultType"] = "complete";
    if (message.method.ends_with("/list") || message.method == "server/discover" ||
        message.method == "resources/read") {
      result.update({{"ttlMs", 0}, {"cacheScope", "private"}});
    }
    result["_meta"][meta_key("serverInfo")] = server_info();
  }
  return dump_json({{"jsonrpc", "2.0"}, {"id", message.id}, {"result", std::move(result)}});
}

std::string error_reply(const Json& request, const RpcError& error) {
  const Json& id = member(request, "id");
  Json reply = {{"jsonrpc", "2.0"}};
  if (is_valid_id(id)) {
    reply["id"] = id;
  }
  reply["error"] = {{"code", static_cast<int>(error.code)}, {"message", error.what()}};
  if (!error.data.is_null()) {
    reply["error"]["data"] = error.data;
  }
  return dump_json(reply);
}

} // namespace agentd::mcp
