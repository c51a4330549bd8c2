#include "agentd/models/dialect.hpp"

#include <re2/re2.h>

#include <set>

namespace agentd::models {
namespace {

using core::Message;
using core::Speaker;

constexpr std::size_t k_max_reply_bytes = 4U << 20U;
constexpr std::size_t k_max_calls = 256;

/// Takes messages in order, and keeps them as `acceptable_to` says.
class History {
public:
  explicit History(const Provider& provider) : m_own_prefix(provider.name + "/") {}

  void add(Message message) {
    if (message.role == Speaker::tool) {
      add_result(std::move(message));
    } else if (message.role == Speaker::user) {
      message.text = trim(message.text).empty() ? "(empty)" : std::move(message.text);
      add_speech(std::move(message));
    } else if (!trim(message.text).empty() || !message.tool_calls.empty()) {
      add_reply(std::move(message));
    }
  }

  std::vector<Message> finish() {
    if (m_messages.empty() || m_messages.back().role == Speaker::assistant) {
      add({.text = "Go on."});
    }
    return std::move(m_messages);
  }

private:
  void add_speech(Message message) {
    if (!m_messages.empty() && m_messages.back().role == message.role) {
      message.text = m_messages.back().text + (message.text.empty() ? "" : "\n\n") + message.text;
      m_messages.pop_back();
    }
    m_messages.push_back(std::move(message));
    m_awaited.clear();
  }

  void add_reply(Message message) {
    static const RE2 foreign_character(R"([^\w-])");
    const bool is_own = message.model.starts_with(m_own_prefix);
    if (!is_own) {
      message.reasoning.clear();
      message.extras.clear();
    }
    if (trim(message.text).empty()) {
      message.text.clear();
    }
    if (m_messages.empty()) {
      add({.text = "(The start of the conversation is left out.)"});
    }
    add_speech(std::move(message));
    std::vector<Message> results;
    for (core::ToolRequest& call : m_messages.back().tool_calls) {
      m_awaited.emplace(call.id, m_messages.size() + results.size());
      call.id = usable_id(call.id, is_own);
      RE2::GlobalReplace(&call.name, foreign_character, "_");
      call.name = call.name.empty() ? "unnamed" : call.name.substr(0, 64);
      call.arguments = json_or_null(call.arguments).is_object() ? call.arguments : "{}";
      results.push_back({.role = Speaker::tool, .text = "(no result)", .tool_call_id = call.id});
    }
    std::ranges::move(results, std::back_inserter(m_messages));
  }

  void add_result(Message message) {
    const auto awaited = m_awaited.lower_bound(message.tool_call_id);
    if (awaited != m_awaited.end() && awaited->first == message.tool_call_id) {
      Message& result = m_messages[awaited->second];
      result.text = trim(message.text).empty() ? "(no output)" : std::move(message.text);
      result.error = message.error;
      m_awaited.erase(awaited);
    }
  }

  /// The same history gets the same ids, or the provider's cache would be of no use.
  std::string usable_id(std::string id, bool is_own) {
    static const RE2 portable(R"([\w-]{1,40})");
    bool is_valid = is_own ? !id.empty() : RE2::FullMatch(id, portable);
    for (std::size_t number = m_ids.size(); !is_valid || !m_ids.insert(id).second; ++number) {
      id = fmt::format("call{:05}", number);
      is_valid = true;
    }
    return id;
  }

  std::string m_own_prefix;
  std::vector<Message> m_messages;
  std::multimap<std::string, std::size_t> m_awaited; ///< From a call's stored id to the place of its result.
  std::set<std::string> m_ids;
};

Trouble trouble_of(int status, const std::string& said) {
  static const RE2 no_credit(
      "insufficient_quota|billing_error|enforced_spend_limit|credit balance|specified.* usage limits");
  static const RE2 too_long("context_length_exceeded|exceed_context_size|request_too_large|prompt is too long|"
                            "maximum context length|exceeds? (the )?context|input token count.*exceeds");
  static const RE2 bad_key("authentication_error|permission_error|invalid_api_key|api key not valid|valid api key");
  static const RE2 too_fast("rate_limit|resource_exhausted");
  static const RE2 refused("invalid_request|invalid_argument|not_found");
  const auto says = [&](const RE2& pattern) { return RE2::PartialMatch(said, pattern); };
  if (status == 402 || says(no_credit)) {
    return Trouble::no_credit;
  }
  if (status == 429 || (status == 200 && says(too_fast))) {
    return Trouble::rate_limited;
  }
  if (status == 413 || says(too_long)) {
    return Trouble::too_long;
  }
  if (status == 401 || status == 403 || says(bad_key)) {
    return Trouble::unauthorized;
  }
  const bool may_pass = status == 408 || status == 409 || status >= 500 || (status == 200 && !says(refused));
  return may_pass ? Trouble::unavailable : Trouble::bad_request;
}

} // namespace

Failure failure_from(int status, std::string_view body) {
  const Json parsed = json_or_null(body);
  const Json& whole = parsed.is_array() && !parsed.empty() ? parsed.front() : parsed;
  const Json& error = whole.contains("error") ? whole["error"] : whole;
  const std::string message = error.is_string() ? error.get<std::string>() : text_member(error, "message");
  // Gateways give the status of an error inside a stream as its code.
  const auto code = static_cast<int>(count_in(error, "code"));
  return {trouble_of(status == 200 && code >= 400 && code < 600 ? code : status, lower(body)),
          message.empty() ? std::string(trim(body)) : message};
}

void ReplyReader::add_text(const std::string& piece) {
  if (!piece.empty()) {
    count(piece.size());
    has_begun = true;
    message.text += piece;
    m_listener.on_text(piece);
  }
}

void ReplyReader::add_reasoning(const std::string& piece) {
  if (!piece.empty()) {
    count(piece.size());
    has_begun = true;
    message.reasoning += piece;
    m_listener.on_reasoning(piece);
  }
}

void ReplyReader::add_call() {
  if (message.tool_calls.size() == k_max_calls) {
    throw Error(ErrorKind::too_large, "too_large", fmt::format("the reply has more than {} tool calls", k_max_calls));
  }
  has_begun = true;
  message.tool_calls.emplace_back();
}

void ReplyReader::count(std::size_t bytes) {
  m_bytes += bytes;
  if (m_bytes > k_max_reply_bytes) {
    throw Error(ErrorKind::too_large, "too_large", "the reply is larger than 4 MiB");
  }
}

Request acceptable_to(const Model& model, const Request& request) {
  History history(*model.provider);
  for (const Message& message : request.messages) {
    history.add(message);
  }
  Request fit{trim(request.system).empty() ? "" : request.system, history.finish(), request.tools,
              request.may_call_tools, request.sampling};
  if (fit.sampling.max_output_tokens == 0) {
    fit.sampling.max_output_tokens = model.sampling.max_output_tokens;
  }
  if (fit.sampling.reasoning.empty()) {
    fit.sampling.reasoning = model.sampling.reasoning;
  }
  if (!fit.may_call_tools && std::ranges::count(fit.messages, Speaker::tool, &Message::role) == 0) {
    fit.tools.clear();
  }
  return fit;
}

Json schema_of(const ToolSpec& tool) {
  Json schema = json_or_null(tool.schema);
  schema = schema.is_object() ? std::move(schema) : Json::object();
  schema["type"] = "object";
  schema.emplace("properties", Json::object());
  return schema;
}

std::int64_t count_in(const Json& object, std::string_view key, std::int64_t fallback) {
  const Json& value = member(object, key);
  return value.is_number() && value >= 0 && value < 2e9 ? value.get<std::int64_t>() : fallback;
}

int reasoning_budget(const config::Sampling& sampling) {
  return static_cast<int>(std::strtol(sampling.reasoning.c_str(), nullptr, 10));
}

} // namespace agentd::models
