#include "agentd/trace/formats.hpp"

#include "agentd/util/duration.hpp"
#include "agentd/util/json.hpp"

#include <fmt/compile.h>

#include <algorithm>

namespace agentd::trace {
namespace {

constexpr int k_version = 1;

struct Total {
  std::int64_t count = 0;
  std::int64_t time_ms = 0;
};

struct Totals {
  explicit Totals(const Trace& trace) {
    for (const Span* span : trace.in_order) {
      Total& total = by_kind.at(static_cast<std::size_t>(span->kind));
      ++total.count;
      total.time_ms += span->duration_ms();
      open += span->status == SpanStatus::open && span->depth > 0 ? 1 : 0;
      // The others only repeat a failure that is inside them.
      const bool sums_up = span->kind == SpanKind::run || span->kind == SpanKind::task ||
                           span->kind == SpanKind::phase || span->kind == SpanKind::gate;
      errors += span->status == SpanStatus::error && !sums_up ? 1 : 0;
      tool_calls += is_tool_call(*span) ? 1 : 0;
    }
  }

  const Total& operator[](SpanKind kind) const { return by_kind.at(static_cast<std::size_t>(kind)); }
  std::int64_t decisions() const { return (*this)[SpanKind::decision].count + (*this)[SpanKind::approval].count; }

  std::array<Total, enum_names(SpanKind{}).size()> by_kind{};
  std::int64_t open = 0;
  std::int64_t errors = 0;
  std::int64_t tool_calls = 0; ///< Outside agents' too.
};

void append_text(std::string& json, std::string_view key, std::string_view text) {
  json += key;
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
    json.append(1, '"').append(text).append(1, '"');
  } else {
    json += ascii_json(text);
  }
}

std::string time_text(std::int64_t milliseconds) {
  return format_duration(Millis(milliseconds));
}

std::string usage_text(const core::Usage& usage) {
  const std::string tokens = fmt::format("{} in, {} out", usage.input_tokens, usage.output_tokens);
  return usage.cost_usd ? fmt::format("{}, ${:.4f}", tokens, *usage.cost_usd) : tokens;
}

std::string heading(const Trace& trace) {
  const Totals totals(trace);
  const core::Run& run = trace.run;
  const Span& root = trace.root();
  Strings work = {count_of(totals[SpanKind::task].count, "task"), count_of(totals[SpanKind::attempt].count, "attempt")};
  const auto mention = [&](std::int64_t count, const std::string& text, std::int64_t time_ms) {
    if (count > 0) {
      work.push_back(time_ms > 0 ? fmt::format("{} ({})", text, time_text(time_ms)) : text);
    }
  };
  const Total& models = totals[SpanKind::model];
  const Total& searches = totals[SpanKind::search];
  const Total& checks = totals[SpanKind::check];
  mention(models.count, count_of(models.count, "model call"), models.time_ms);
  mention(totals.tool_calls, count_of(totals.tool_calls, "tool call"), totals[SpanKind::tool].time_ms);
  mention(searches.count, fmt::format("{} search{}", searches.count, searches.count == 1 ? "" : "es"),
          searches.time_ms);
  mention(checks.count, count_of(checks.count, "check"), checks.time_ms);
  mention(totals.decisions(), count_of(totals.decisions(), "decision"), totals[SpanKind::approval].time_ms);

  std::string text = fmt::format("{} {}: {}\n", run.id, name_of(run.status), printable_line(root.detail));
  text += fmt::format("Time    {}{}, from {}\n", time_text(root.duration_ms()), run.has_ended() ? "" : " so far",
                      run.created_at);
  text += fmt::format("Work    {}\n", join(work));
  if (run.spent.priced + run.spent.unpriced > 0 || run.spent.tokens() > 0) {
    text += fmt::format("Spent   {}\n", run.spent.describe());
  }
  text += fmt::format("Errors  {}\n", totals.errors == 0 ? "none" : std::to_string(totals.errors));
  return totals.open == 0 ? text : text + fmt::format("Open    {}\n", count_of(totals.open, "span"));
}

std::string line_of(const Trace& trace, const Span& span) {
  // These names say what they are.
  const bool is_plain = span.kind == SpanKind::attempt || span.kind == SpanKind::phase ||
                        span.kind == SpanKind::event || span.kind == SpanKind::step;
  std::string what = is_plain ? std::string(span.name) : fmt::format("{} {}", name_of(span.kind), span.name);
  if (span.status != SpanStatus::ok) {
    what += fmt::format(" [{}{}{}]", span.status == SpanStatus::error ? "ERROR" : name_of(span.status),
                        span.code.empty() ? "" : " ", span.code);
  }
  if (span.usage != nullptr) {
    what += fmt::format(" ({})", usage_text(*span.usage));
  }
  const bool is_instant = span.duration_ms() == 0 && span.status != SpanStatus::open;
  return fmt::format("{:>7} {:>10.3f} {:>8}  {:{}}{}{}{}\n", span.seq,
                     static_cast<double>(span.start_ms - trace.root().start_ms) / 1000,
                     is_instant ? "" : time_text(span.duration_ms()), "", (span.depth - 1) * 2, printable_line(what),
                     span.detail.empty() ? "" : "  ", printable_line(span.detail));
}

} // namespace

Spans select_spans(const Trace& trace, const Filter& filter) {
  Spans selected;
  Spans path; // The ancestors of the span at hand, and itself.
  std::size_t shown = 0;
  for (const Span* span : trace.in_order) {
    path.resize(span->depth);
    shown = std::min(shown, path.size());
    path.push_back(span);
    if (span->depth == 0 || (span->depth <= filter.depth && (filter.task.empty() || span->task == filter.task) &&
                             (!filter.only_errors || span->status == SpanStatus::error))) {
      selected.insert(selected.end(), path.begin() + static_cast<std::ptrdiff_t>(shown), path.end());
      shown = path.size();
    }
  }
  return selected;
}

std::string ascii_json(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Json summary_of(const Trace& trace) {
  const Totals totals(trace);
  const core::Run& run = trace.run;
  return {{"run", run.id},
          {"title", trace.title},
          {"kind", run.kind},
          {"status", run.status},
          {"reason", trace.reason},
          {"started_at", run.created_at},
          {"duration_ms", trace.root().duration_ms()},
          {"events", trace.events},
          {"spans", trace.in_order.size()},
          {"open_spans", totals.open},
          {"tasks", totals[SpanKind::task].count},
          {"attempts", totals[SpanKind::attempt].count},
          {"model_calls", totals[SpanKind::model].count},
          {"tool_calls", totals.tool_calls},
          {"searches", totals[SpanKind::search].count},
          {"checks", totals[SpanKind::check].count},
          {"decisions", totals.decisions()},
          {"errors", totals.errors},
          {"model_ms", totals[SpanKind::model].time_ms},
          {"tool_ms", totals[SpanKind::tool].time_ms},
          {"search_ms", totals[SpanKind::search].time_ms},
          {"check_ms", totals[SpanKind::check].time_ms},
          {"waiting_ms", totals[SpanKind::approval].time_ms},
          {"input_tokens", run.spent.input_tokens},
          {"cached_input_tokens", run.spent.cached_input_tokens},
          {"output_tokens", run.spent.output_tokens},
          {"cost_usd", run.spent.cost_usd()},
          {"known_cost_usd", run.spent.known_cost_usd}};
}

void append_span(std::string& json, const Trace& trace, const Span& span) {
  append_text(json, "{\"id\":", span.id());
  if (span.parent != nullptr) {
    append_text(json, ",\"parent\":", span.parent->id());
  } else {
    json += ",\"parent\":null";
  }
  append_text(json, ",\"kind\":", name_of(span.kind));
  append_text(json, ",\"name\":", span.name);
  append_text(json, ",\"task\":", span.task);
  append_text(json, ",\"status\":", name_of(span.status));
  append_text(json, ",\"code\":", span.code);
  append_text(json, ",\"detail\":", span.detail);
  json += fmt::format(FMT_COMPILE(R"(,"depth":{},"attempt":{},"seq":{},"start_ms":{},"duration_ms":{},"usage":)"),
                      static_cast<int>(span.depth), span.attempt, span.seq, span.start_ms - trace.root().start_ms,
                      span.duration_ms());
  if (const core::Usage* usage = span.usage) {
    json += fmt::format(R"({{"input_tokens":{},"cached_input_tokens":{},"output_tokens":{},"cost_usd":{}}}}})",
                        usage->input_tokens, usage->cached_input_tokens, usage->output_tokens,
                        usage->cost_usd ? fmt::format("{}", *usage->cost_usd) : "null");
  } else {
    json += "null}";
  }
}

void write_json(const Trace& trace, const Spans& spans, const Sink& sink) {
  sink(fmt::format(R"({{"version":{},"summary":{},"spans":[)", k_version, ascii_json(summary_of(trace))));
  std::string line;
  for (const Span* span : spans) {
    line = span == spans.front() ? "\n" : ",\n";
    append_span(line, trace, *span);
    sink(line);
  }
  sink("\n]}\n");
}

void write_timeline(const Trace& trace, const Spans& spans, const Sink& sink) {
  sink(heading(trace));
  if (spans.size() > 1) {
    sink(fmt::format("\n{:>7} {:>10} {:>8}  WHAT\n", "EVENT", "AT (s)", "TOOK"));
  }
  for (const Span* span : spans) {
    if (span->depth > 0) {
      sink(line_of(trace, *span));
    }
  }
}

} // namespace agentd::trace
