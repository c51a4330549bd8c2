#pragma once

#include "agentd/core/run.hpp"
#include "agentd/git/repository.hpp"
#include "agentd/trace/masker.hpp"

#include <deque>
#include <functional>
#include <memory>
#include <memory_resource>

namespace agentd::store {
class Reader;
}

namespace agentd::trace {

enum class SpanKind : std::uint8_t {
  run,
  task,
  attempt,
  phase,
  model,
  tool,
  search,
  step,
  check,
  gate,
  approval,
  decision,
  finding,
  event
};
constexpr auto enum_names(SpanKind /*unused*/) {
  return std::array{"run",  "task",  "attempt", "phase",    "model",    "tool",    "search",
                    "step", "check", "gate",    "approval", "decision", "finding", "event"};
}

/// What was cancelled, interrupted or withdrawn has `stopped`.
enum class SpanStatus : std::uint8_t { ok, error, open, stopped };
constexpr auto enum_names(SpanStatus /*unused*/) {
  return std::array{"ok", "error", "open", "stopped"};
}

/// Something that took time, or with no duration an instant. Its texts are masked, and belong to its trace.
struct Span {
  SpanKind kind = SpanKind::event;
  SpanStatus status = SpanStatus::ok;
  std::uint8_t depth = 0;
  bool has_model_calls = false; ///< Of an attempt: the built-in agent's has a span for each.
  int attempt = 0;
  const Span* parent = nullptr;
  std::int64_t seq = 0;      ///< Of the event that began it, or that began what it belongs to.
  int part = 0;              ///< Tells apart those that share a `seq`.
  std::int64_t start_ms = 0; ///< Since 1970.
  std::int64_t end_ms = 0;
  std::string_view task;
  std::string_view name;
  std::string_view code;
  std::string_view detail;
  std::string_view agent; ///< Of an attempt.
  const core::Usage* usage = nullptr;
  std::int64_t message = 0; ///< The model's reply or the tool's result, if it is stored.

  std::int64_t duration_ms() const { return end_ms - start_ms; }

  /// "12" or "12.3"
  std::string id() const;
};

/// Also for an outside agent's step that is a command, an edit or the like.
bool is_tool_call(const Span& span);

/// A run as a tree of spans. They are small and point at each other, so that 100,000 of them take about 15 MB.
struct Trace {
  core::Run run; ///< Not masked.
  std::string_view title;
  std::string_view reason;
  std::int64_t events = 0;
  std::int64_t last_seq = 0;
  std::vector<const Span*> in_order; ///< Each before its children, and those by their start. The first is the run's.

  std::deque<Span> spans;
  std::deque<core::Usage> usages;
  std::unique_ptr<std::pmr::monotonic_buffer_resource> texts = std::make_unique<std::pmr::monotonic_buffer_resource>();

  const Span& root() const { return *in_order.front(); }
};

/// From the run's events, its attempts and their files of steps. `on_event` gets each event as it is stored.
Trace make_trace(store::Reader& reader, const git::Repository& repository, const std::string& run_id,
                 const Masker& masker, const std::function<void(std::string_view)>& on_event = nullptr);

using Spans = std::vector<const Span*>;

} // namespace agentd::trace
