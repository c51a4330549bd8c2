#include "agentd/trace/otlp.hpp"

#include "agentd/core/spending.hpp"
#include "agentd/engine/jobs.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/platform/retry.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"
#include "agentd/util/secrets.hpp"
#include "agentd/util/version.hpp"

#include <charconv>

namespace agentd::trace {
namespace {

constexpr std::size_t k_batch_bytes = 1U << 20U; // Proxies and gRPC pipelines commonly stop at 4 MiB.
constexpr int k_most_tries = 4;
constexpr Millis k_first_pause{250};
constexpr Millis k_longest_pause{60'000};
constexpr Millis k_request_timeout{30'000};
constexpr std::size_t k_longest_content = 32'000;

enum class OtlpKind { internal = 1, client = 3 };
enum class OtlpStatus { unset = 0, error = 2 };

Json any_value(const Json& value) {
  if (value.is_string()) {
    return {{"stringValue", value}};
  }
  if (value.is_boolean()) {
    return {{"boolValue", value}};
  }
  return value.is_number_integer() ? Json{{"intValue", value.dump()}} : Json{{"doubleValue", value}};
}

Json key_values(const Json& attributes) {
  Json list = Json::array();
  for (const auto& [key, value] : attributes.items()) {
    if (!value.is_null() && value != "") {
      list.push_back({{"key", key}, {"value", any_value(value)}});
    }
  }
  return list;
}

/// Never all zeros, which would mean "none".
std::string span_id(const Span& span) {
  return fmt::format("{:011x}{:05x}", span.seq + 1, span.part);
}

std::string nanoseconds(std::int64_t milliseconds) {
  return std::to_string(milliseconds * 1'000'000);
}

std::string provider_name(const std::string& provider) {
  static const std::map<std::string, std::string> well_known = {
      {"gemini", "gcp.gemini"}, {"xai", "x_ai"}, {"mistral", "mistral_ai"}, {"azure", "azure.ai.openai"}};
  return well_known.contains(provider) ? well_known.at(provider) : provider;
}

void add_usage(const core::Usage& usage, Json& attributes) {
  attributes.update({{"gen_ai.usage.input_tokens", usage.input_tokens},
                     {"gen_ai.usage.output_tokens", usage.output_tokens},
                     {"gen_ai.usage.cache_read.input_tokens", usage.cached_input_tokens},
                     {"agentd.cost_usd", usage.cost_usd}});
}

/// Adds the conventions' attributes, and returns the span's name.
std::string describe(const Trace& trace, const Span& span, Json& attributes) {
  const auto operation = [&](const char* name, const char* attribute, std::string_view subject) {
    attributes.update(
        {{"gen_ai.operation.name", name}, {attribute, subject}, {"gen_ai.conversation.id", trace.run.id}});
    return fmt::format("{} {}", name, subject);
  };
  switch (span.kind) {
  case SpanKind::run:
    return operation("invoke_workflow", "gen_ai.workflow.name", span.name);
  case SpanKind::attempt:
    if (span.agent.empty() || span.agent == core::k_command || span.agent == core::k_owner) {
      return std::string(span.name);
    }
    return operation("invoke_agent", "gen_ai.agent.name", span.agent);
  case SpanKind::model: {
    const std::size_t slash = span.name.find('/');
    attributes["gen_ai.provider.name"] = provider_name(std::string(span.name.substr(0, slash)));
    return operation("chat", "gen_ai.request.model", span.name.substr(slash + 1));
  }
  case SpanKind::tool:
    return operation("execute_tool", "gen_ai.tool.name", span.name);
  case SpanKind::search:
    return operation("retrieval", "gen_ai.data_source.id", span.name);
  case SpanKind::check: // Its name is a command line, which is content.
    return "check";
  case SpanKind::phase:
  case SpanKind::event:
    return std::string(span.name);
  default:
    return is_tool_call(span) ? operation("execute_tool", "gen_ai.tool.name", span.name)
                              : fmt::format("{} {}", name_of(span.kind), span.name);
  }
}

Json output_messages(const core::Message& message) {
  Json parts = Json::array();
  if (!message.text.empty()) {
    parts.push_back({{"type", "text"}, {"content", head(message.text, k_longest_content)}});
  }
  for (const core::ToolRequest& call : message.tool_calls) {
    parts.push_back({{"type", "tool_call"},
                     {"id", call.id},
                     {"name", call.name},
                     {"arguments", head(call.arguments, k_longest_content)}});
  }
  const char* ending = !message.error.empty() ? "error" : message.tool_calls.empty() ? "stop" : "tool_call";
  return Json::array({{{"role", "assistant"}, {"parts", parts}, {"finish_reason", ending}}});
}

/// The reply to a request that the collector took. Throws a sentence otherwise.
Json send_with_retries(const platform::WebRequest& request) {
  Millis backoff = k_first_pause;
  for (int tries = 1;; ++tries, backoff *= 2) {
    std::optional<Millis> asked;
    try {
      const platform::WebResponse response = platform::send(request);
      Json reply = Json::parse(response.body, nullptr, false);
      if (response.status / 100 == 2 &&
          (reply.is_object() || !response.header("content-type").starts_with("text/html"))) {
        return reply;
      }
      asked = platform::retry_after(response);
      const bool may_pass = response.status == 429 || (response.status >= 502 && response.status <= 504);
      if (!may_pass || tries == k_most_tries || asked > k_longest_pause) {
        throw conflict("refused",
                       fmt::format("it answered {}: {}", response.status,
                                   reply.contains("message") ? text_member(reply, "message") : response.body));
      }
    } catch (const Error& error) {
      if ((error.code() != "network_error" && error.code() != "timeout") || tries == k_most_tries) {
        throw;
      }
    }
    platform::pause_for(asked.value_or(backoff), request.stop);
  }
}

/// 64-bit numbers may come as strings.
std::int64_t count_in(const Json& value) {
  const std::string digits = value.is_string() ? value.get<std::string>() : value.is_number() ? value.dump() : "";
  std::int64_t count = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), count);
  return count;
}

} // namespace

OtlpEncoder::OtlpEncoder(const Trace& trace, const Masker& masker, MessageSource messages)
    : m_trace(trace), m_masker(masker), m_messages(std::move(messages)),
      m_trace_id(sha256_hex(join({trace.run.id, trace.run.created_at, trace.run.place.checkout})).substr(0, 32)) {}

void OtlpEncoder::add_content(const Span& span, Json& attributes) const {
  attributes["agentd.detail"] = span.detail;
  if (span.kind == SpanKind::check) {
    attributes["agentd.command"] = span.name;
  }
  std::optional<core::Message> message = span.message == 0 ? std::nullopt : m_messages(span.message);
  if (!message) {
    return;
  }
  m_masker.mask_text(message->text);
  for (core::ToolRequest& call : message->tool_calls) {
    m_masker.mask_text(call.arguments);
  }
  if (span.kind == SpanKind::tool) {
    attributes["gen_ai.tool.call.id"] = message->tool_call_id;
    attributes["gen_ai.tool.call.result"] = head(message->text, k_longest_content);
  } else {
    attributes["gen_ai.output.messages"] = dump_json(output_messages(*message));
  }
}

Json OtlpEncoder::encode(const Span& span) const {
  const bool failed = span.status == SpanStatus::error;
  Json attributes = {{"agentd.run", m_trace.run.id},
                     {"agentd.kind", span.kind},
                     {"agentd.status", span.status},
                     {"agentd.task", span.task},
                     {"agentd.attempt", span.attempt > 0 ? Json(span.attempt) : Json()},
                     {"agentd.seq", span.seq},
                     {"error.type", !failed             ? ""
                                    : span.code.empty() ? "_OTHER"
                                                        : span.code}};
  // Backends add up all spans' usage, so an attempt has it only if its calls do not.
  if (span.usage != nullptr && !span.has_model_calls) {
    add_usage(*span.usage, attributes);
  }
  const bool is_remote = span.kind == SpanKind::model || span.kind == SpanKind::search;
  Json encoded = {{"traceId", m_trace_id},
                  {"spanId", span_id(span)},
                  {"name", describe(m_trace, span, attributes)},
                  {"kind", static_cast<int>(is_remote ? OtlpKind::client : OtlpKind::internal)},
                  {"startTimeUnixNano", nanoseconds(span.start_ms)},
                  {"endTimeUnixNano", nanoseconds(span.end_ms)},
                  {"status", {{"code", static_cast<int>(failed ? OtlpStatus::error : OtlpStatus::unset)}}}};
  if (span.parent != nullptr) {
    encoded["parentSpanId"] = span_id(*span.parent);
  }
  if (failed) {
    encoded["status"]["message"] = m_messages ? span.detail : span.code;
  }
  if (m_messages) {
    add_content(span, attributes);
  }
  encoded["attributes"] = key_values(attributes);
  return encoded;
}

std::string OtlpEncoder::take_request(std::span<const Span* const>& spans, std::size_t max_bytes) const {
  std::string request =
      fmt::format(R"({{"resourceSpans":[{{"resource":{{"attributes":{}}},"scopeSpans":[{{"scope":{},"spans":[)",
                  dump_json(key_values({{"service.name", "agentd"}, {"service.version", version()}})),
                  dump_json({{"name", "agentd"}, {"version", version()}}));
  for (const char* separator = ""; !spans.empty() && request.size() < max_bytes; separator = ",") {
    request.append(separator).append(ascii_json(encode(*spans.front())));
    spans = spans.subspan(1);
  }
  request += "]}]}]}\n";
  return request;
}

OtlpOutcome post_otlp(const OtlpEncoder& encoder, std::span<const Span* const> spans, platform::WebRequest request) {
  Secrets own; // A collector may quote what it was sent.
  for (const auto& [name, value] : request.headers) {
    own.add(value.substr(value.rfind(' ') + 1));
  }
  const auto quote = [&](const std::string& text) { return head(own.mask(text), 400); };
  request.method = "POST";
  request.headers["content-type"] = "application/json";
  request.timeout = k_request_timeout;
  request.max_bytes = k_batch_bytes;
  const auto total = std::ssize(spans);
  OtlpOutcome outcome;
  while (!spans.empty()) {
    request.body = encoder.take_request(spans, k_batch_bytes);
    Json reply;
    try {
      reply = send_with_retries(request);
    } catch (const Error& error) {
      throw Error(error.code() == "invalid_url" ? ErrorKind::bad_input : ErrorKind::unavailable, "otlp_failed",
                  fmt::format("the collector took {} of {} spans; {}", outcome.spans - outcome.rejected, total,
                              quote(error.what())));
    }
    ++outcome.requests;
    outcome.spans = total - std::ssize(spans);
    const Json& partial = member(reply, "partialSuccess");
    outcome.rejected += count_in(member(partial, "rejectedSpans"));
    if (const std::string warning = text_member(partial, "errorMessage"); !warning.empty()) {
      append_new(outcome.warnings, {quote(warning)});
    }
  }
  return outcome;
}

} // namespace agentd::trace
