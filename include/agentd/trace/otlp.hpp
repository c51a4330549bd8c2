#pragma once

#include "agentd/core/message.hpp"
#include "agentd/platform/web_request.hpp"
#include "agentd/trace/formats.hpp"

#include <span>

// A trace as OTLP/HTTP JSON, with OpenTelemetry's attributes for generative AI.
namespace agentd::trace {

/// Looks up a stored message by its id.
using MessageSource = std::function<std::optional<core::Message>(std::int64_t)>;

class OtlpEncoder {
public:
  /// Without `messages` there is no content: nothing that a person, an agent or a command wrote.
  OtlpEncoder(const Trace& trace, const Masker& masker, MessageSource messages);

  /// The same for every export of the run.
  const std::string& trace_id() const { return m_trace_id; }

  /// One request with as many of the spans as fit in about `max_bytes`. They are taken off the list.
  std::string take_request(std::span<const Span* const>& spans, std::size_t max_bytes) const;

private:
  Json encode(const Span& span) const;
  void add_content(const Span& span, Json& attributes) const;

  const Trace& m_trace;
  const Masker& m_masker;
  MessageSource m_messages;
  std::string m_trace_id;
};

struct OtlpOutcome {
  std::int64_t spans = 0; ///< That were sent, the rejected ones included.
  std::int64_t requests = 0;
  std::int64_t rejected = 0;
  Strings warnings; ///< The collector's.
};

/// Posts the spans in batches, as `request` with a body. Throws `otlp_failed`.
OtlpOutcome post_otlp(const OtlpEncoder& encoder, std::span<const Span* const> spans, platform::WebRequest request);

} // namespace agentd::trace
