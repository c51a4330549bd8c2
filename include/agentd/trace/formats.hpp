#pragma once

#include "agentd/trace/trace.hpp"
#include "agentd/util/json_fwd.hpp"

#include <limits>

// Showing a trace: which of its spans, as JSON or for people.
namespace agentd::trace {

struct Filter {
  std::string task;
  bool only_errors = false;
  std::int64_t depth = std::numeric_limits<std::int64_t>::max();
};

/// Those that match, with their ancestors, in order.
Spans select_spans(const Trace& trace, const Filter& filter);

/// Gets a text piece by piece. No piece ends inside a JSON string.
using Sink = std::function<void(std::string_view)>;

/// With all but printable ASCII escaped, so that it is safe in a terminal.
std::string ascii_json(const Json& value);

/// Counts, times and cost of the whole run.
Json summary_of(const Trace& trace);

/// One line of JSON, in ASCII.
void append_span(std::string& json, const Trace& trace, const Span& span);

/// `{version, summary, spans}`, with a line for each span.
void write_json(const Trace& trace, const Spans& spans, const Sink& sink);

/// The summary, and then a line for each span. It has no control characters but newlines.
void write_timeline(const Trace& trace, const Spans& spans, const Sink& sink);

} // namespace agentd::trace
