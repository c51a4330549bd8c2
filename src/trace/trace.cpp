#include "agentd/trace/trace.hpp"

#include "agentd/core/json.hpp"
#include "agentd/core/spending.hpp"
#include "agentd/core/timing.hpp"
#include "agentd/engine/activity.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/store/trace.hpp"
#include "agentd/trace/event_fields.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace agentd::trace {
namespace {

constexpr std::size_t k_longest_text = 240;
constexpr std::size_t k_steps_at_once = 5000;
constexpr int k_first_later_part = 10; // Above those that an event gives at once.

std::int64_t millis_of(std::string_view timestamp) {
  return absl::ToUnixMillis(core::from_timestamp(std::string(timestamp)));
}

/// For the status of a run, task, attempt, check, gate or approval.
SpanStatus status_for(std::string_view word) {
  if (word == "completed" || word == "passed" || word == "approved" || word == "denied") {
    return SpanStatus::ok;
  }
  if (word == "failed" || word == "blocked") {
    return SpanStatus::error;
  }
  return word == "pending" || word == "running" || word == "waiting" ? SpanStatus::open : SpanStatus::stopped;
}

/// "a: b", or whichever is not empty.
std::string joined(std::string_view first, std::string_view second) {
  return std::string(first).append(first.empty() || second.empty() ? "" : ": ").append(second);
}

struct AttemptSpans {
  Span* span = nullptr;
  std::vector<Span*> phases;
};

struct TaskSpans {
  Span* span = nullptr;
  std::string title;
  std::map<int, AttemptSpans> attempts;
  std::map<std::string, Span*, std::less<>> open_tools; ///< By the call's id.

  AttemptSpans* running() {
    AttemptSpans* last = attempts.empty() ? nullptr : &attempts.rbegin()->second;
    return last != nullptr && last->span->status == SpanStatus::open ? last : nullptr;
  }
};

/// Folds a run's events into spans.
class Builder {
public:
  Builder(Trace& trace, const git::Repository& repository, const Masker& masker)
      : m_trace(trace), m_repository(repository), m_masker(masker), m_now(millis_of(trace.run.created_at)),
        m_root(trace.spans.emplace_back(Span{.kind = SpanKind::run, .start_ms = m_now, .end_ms = m_now})) {
    m_root.name = keep(trace.run.id);
  }

  void take_event(std::int64_t seq, std::string_view type, std::string_view json) {
    using Handler = void (Builder::*)();
    static const std::unordered_map<std::string_view, Handler> handlers = {
        {"run.updated", &Builder::on_run},
        {"task.created", &Builder::on_task},
        {"task.updated", &Builder::on_task},
        {"attempt.started", &Builder::on_attempt_started},
        {"attempt.ended", &Builder::on_attempt_ended},
        {"attempt.refused", &Builder::on_refusal},
        {"model.called", &Builder::on_model_call},
        {"tool.started", &Builder::on_tool_started},
        {"tool.called", &Builder::on_tool_called},
        {"search.made", &Builder::on_search},
        {"checks.started", &Builder::on_checks_started},
        {"checks.ended", &Builder::on_checks_ended},
        {"checks.tried_on_base", &Builder::on_base_check},
        {"gate.updated", &Builder::on_gate},
        {"approval.requested", &Builder::on_approval},
        {"approval.decided", &Builder::on_approval},
        {"finding.recorded", &Builder::on_finding},
        {"finding.updated", &Builder::on_finding},
        {"decision.made", &Builder::on_decision},
        {"decision.refused", &Builder::on_decision},
        {"request.routed", &Builder::on_decision},
        {"gate.waived", &Builder::on_decision},
        {"owner.acted", &Builder::on_decision},
        {"paths.accepted", &Builder::on_decision},
        {"note.left", &Builder::on_decision},
        {"run.landed", &Builder::on_decision}};
    ++m_trace.events;
    m_trace.last_seq = seq;
    // Other spans say what these do, and messages are most of the log's bytes.
    if (type == "message.added" || type == "attempt.progress" || type == "run.created") {
      return;
    }
    m_event.read(json);
    m_type = type;
    m_json = json;
    m_part = 0;
    m_now = std::max(m_now, millis_of(m_event.text("time"))); // The clock may have been set back.
    m_task = m_event.text("task").empty() ? nullptr : &task_named(m_event.text("task"));
    const auto handler = handlers.find(type);
    (this->*(handler != handlers.end() ? handler->second : &Builder::on_other))();
  }

  /// Adds what only the attempt's record and its file of steps have.
  void take_attempt(const core::Attempt& record) {
    TaskSpans& task = task_named(record.task_id);
    AttemptSpans& attempt = task.attempts[record.number];
    if (attempt.span == nullptr) { // An imported one has no events.
      attempt.span = &add_later(SpanKind::attempt, *task.span, fmt::format("attempt {}", record.number),
                                task.span->start_ms, task.span->start_ms);
      attempt.span->attempt = record.number;
      attempt.span->status = status_for(name_of(record.status));
      attempt.span->code = keep(record.code);
    }
    Span& span = *attempt.span;
    span.detail = keep(joined(record.agent + (record.model.empty() ? "" : " (" + record.model + ")"), record.reason));
    if (record.usage) {
      span.usage = &m_trace.usages.emplace_back(*record.usage);
    }
    span.agent = keep_once(record.agent);
    // A command has no steps, and the built-in agent's would only repeat its events.
    if (!span.has_model_calls && record.agent != core::k_command) {
      add_steps(attempt, {m_trace.run.id, record.task_id, record.number});
    }
    Span* checked_in = &span;
    for (Span* phase : attempt.phases) {
      checked_in = phase->name == "verifying" ? phase : checked_in;
    }
    add_checks(*checked_in, record.checks);
  }

  void finish() {
    const core::Run& run = m_trace.run;
    // A conversation that nobody writes to has not taken all the time since.
    const bool is_active = run.status == core::RunStatus::running || std::ranges::any_of(m_trace.spans, [](auto& span) {
                             return span.status == SpanStatus::open && span.kind != SpanKind::task;
                           });
    const std::int64_t horizon = run.has_ended() ? millis_of(run.ended_at)
                                 : is_active     ? millis_of(platform::timestamp())
                                                 : m_now;
    m_root.status = status_for(name_of(run.status));
    m_root.detail = keep(joined(run.title, run.reason));
    m_trace.title = keep(run.title);
    m_trace.reason = keep(run.reason);
    m_root.end_ms = std::clamp(horizon, m_root.start_ms, std::max(m_now, millis_of(platform::timestamp())));
    for (auto& [id, task] : m_tasks) {
      // The time that a task waited for its turn is not its own.
      if (!task.attempts.empty()) {
        task.span->start_ms = task.attempts.begin()->second.span->start_ms;
      }
    }
    for (Span& span : m_trace.spans) {
      if (span.status == SpanStatus::open && span.kind != SpanKind::run) {
        span.end_ms = std::max(span.start_ms, m_root.end_ms);
        span.status = run.has_ended() ? SpanStatus::stopped : SpanStatus::open;
      }
    }
    put_in_order();
  }

private:
  std::string_view keep(std::string_view text) {
    if (text.empty()) {
      return {};
    }
    m_scratch = text;
    m_masker.mask_text(m_scratch); // Before it is cut, which could leave half a secret.
    if (m_scratch.size() > k_longest_text) {
      m_scratch = head(m_scratch, k_longest_text);
    }
    std::ranges::replace(m_scratch, '\n', ' ');
    auto* bytes = static_cast<char*>(m_trace.texts->allocate(m_scratch.size(), 1));
    return {bytes, m_scratch.copy(bytes, m_scratch.size())};
  }

  /// For the texts that many spans share.
  std::string_view keep_once(std::string_view text) {
    const auto found = m_shared_texts.find(text);
    return found != m_shared_texts.end() ? *found : *m_shared_texts.insert(keep(text)).first;
  }

  /// An instant at the present event.
  Span& add(SpanKind kind, const Span& parent, std::string_view name, SpanStatus status = SpanStatus::ok) {
    return m_trace.spans.emplace_back(Span{.kind = kind,
                                           .status = status,
                                           .depth = static_cast<std::uint8_t>(parent.depth + 1),
                                           .attempt = parent.attempt,
                                           .parent = &parent,
                                           .seq = m_trace.last_seq,
                                           .part = m_part++,
                                           .start_ms = m_now,
                                           .end_ms = m_now,
                                           .task = parent.task,
                                           .name = keep_once(name)});
  }

  /// One that has no event of its own. Its id does not depend on what else the run has done.
  Span& add_later(SpanKind kind, const Span& parent, std::string_view name, std::int64_t start, std::int64_t end) {
    Span& span = add(kind, parent, name);
    span.seq = parent.seq;
    span.part = k_first_later_part + m_later_parts[parent.seq]++;
    span.start_ms = start;
    span.end_ms = end;
    return span;
  }

  /// A call that ends with the present event, which says how long it took and whether it failed.
  void end_call(Span& span) {
    const std::string_view code = m_event.text("data.code");
    span.start_ms = std::max(span.parent->start_ms, m_now - m_event.integer("data.duration_ms"));
    span.end_ms = span.start_ms + m_event.integer("data.duration_ms");
    span.status = code.empty() ? SpanStatus::ok : code == "stopped" ? SpanStatus::stopped : SpanStatus::error;
    span.code = keep_once(code);
    span.message = m_event.integer("data.message");
  }

  void close(Span& span, SpanStatus status) const {
    span.status = status;
    span.end_ms = m_now;
  }

  /// For what a crash cut off: its end was never stored.
  void abandon(Span& span) {
    close(span, SpanStatus::stopped);
    span.code = "never_ended";
  }

  TaskSpans& task_named(std::string_view id) {
    auto found = m_tasks.find(std::string(id));
    if (found == m_tasks.end()) {
      Span& span = add(SpanKind::task, m_root, id, SpanStatus::open);
      span.task = span.name;
      found = m_tasks.emplace(id, TaskSpans{&span}).first;
    }
    return found->second;
  }

  AttemptSpans* running_attempt() const { return m_task != nullptr ? m_task->running() : nullptr; }

  /// The innermost span that the present event happened in.
  const Span& place() const {
    if (const AttemptSpans* attempt = running_attempt()) {
      return attempt->phases.empty() ? *attempt->span : *attempt->phases.back();
    }
    return m_task != nullptr ? *m_task->span : m_root;
  }

  void on_run() {
    const std::string_view status = m_event.text("data.status");
    if (m_trace.run.kind == core::RunKind::work) {
      const bool paused = m_event.integer("data.paused") != 0;
      add(SpanKind::event, m_root, fmt::format("run {}", paused ? "paused" : status)).detail =
          keep(m_event.text("data.reason"));
    }
  }

  void on_task() {
    const std::string_view status = m_event.text("data.status");
    const std::string_view phase = m_event.text("data.phase");
    const std::string_view reason = m_event.text("data.reason");
    Span& span = *m_task->span;
    if (m_type == "task.created") {
      m_task->title = joined(m_event.text("data.role"), m_event.text("data.title"));
    }
    const SpanStatus before = span.status;
    close(span, phase == "deciding"     ? SpanStatus::open
                : phase == "dependency" ? SpanStatus::stopped
                                        : status_for(status));
    if (m_type == "task.created" || status != "running") {
      span.detail = keep(joined(m_task->title, reason));
    }
    if (span.status == SpanStatus::open && (before == SpanStatus::ok || before == SpanStatus::error)) {
      add(SpanKind::event, span, "reopened").detail = keep(reason);
    }
    AttemptSpans* attempt = running_attempt();
    if (attempt != nullptr && status == "running" && !phase.empty() &&
        (attempt->phases.empty() || attempt->phases.back()->name != phase)) {
      if (!attempt->phases.empty()) {
        close(*attempt->phases.back(), SpanStatus::ok);
      }
      attempt->phases.push_back(&add(SpanKind::phase, *attempt->span, phase, SpanStatus::open));
    }
  }

  void end_attempt(AttemptSpans& attempt, SpanStatus status) {
    close(*attempt.span, status);
    if (!attempt.phases.empty()) {
      close(*attempt.phases.back(), status == SpanStatus::stopped ? status : SpanStatus::ok);
    }
    for (const auto& [id, tool] : std::exchange(m_task->open_tools, {})) {
      abandon(*tool);
    }
  }

  void on_attempt_started() {
    if (AttemptSpans* earlier = running_attempt()) {
      end_attempt(*earlier, SpanStatus::stopped);
    }
    const int number = static_cast<int>(m_event.integer("data.number"));
    Span& span = add(SpanKind::attempt, *m_task->span, fmt::format("attempt {}", number), SpanStatus::open);
    span.attempt = number;
    m_task->attempts[number] = {&span};
  }

  void on_attempt_ended() {
    if (AttemptSpans* attempt = running_attempt()) {
      const std::string_view status = m_event.text("data.status");
      const std::string_view code = m_event.text("data.code");
      end_attempt(*attempt, status_for(status));
      attempt->span->code = keep_once(code.empty() && attempt->span->status != SpanStatus::ok ? status : code);
    }
  }

  void on_refusal() {
    Span& span = add(SpanKind::decision, place(), "refused by agentd", SpanStatus::error);
    span.code = "refused";
    span.detail = keep(m_event.text("data.reason"));
  }

  void on_model_call() {
    if (AttemptSpans* attempt = running_attempt()) {
      attempt->span->has_model_calls = true;
    }
    Span& span = add(SpanKind::model, place(), m_event.text("data.model"));
    end_call(span);
    const std::string_view purpose = m_event.text("data.purpose");
    span.detail = keep(joined(purpose == "turn" ? "" : purpose, m_event.text("data.reason")));
    span.usage = &m_trace.usages.emplace_back(m_event.usage());
  }

  void on_tool_started() {
    m_task->open_tools[std::string(m_event.text("data.call_id"))] =
        &add(SpanKind::tool, place(), m_event.text("data.name"), SpanStatus::open);
  }

  void on_tool_called() {
    Span* span = nullptr;
    if (const auto open = m_task->open_tools.find(m_event.text("data.call_id")); open != m_task->open_tools.end()) {
      span = open->second;
      m_task->open_tools.erase(open);
    } else { // It was turned down before it began.
      span = &add(SpanKind::tool, place(), m_event.text("data.name"));
    }
    end_call(*span);
    span->detail = keep(joined(m_event.text("data.title"), m_event.text("data.reason")));
  }

  void on_search() {
    Span& span = add(SpanKind::search, place(), m_event.text("data.source"));
    end_call(span);
    span.detail =
        keep(joined(m_event.text("data.query"), span.code.empty() ? count_of(m_event.integer("data.hits"), "result")
                                                                  : std::string(m_event.text("data.reason"))));
  }

  /// Only their durations are stored. They ran one after another, after any wait for a lock.
  void add_checks(const Span& parent, const std::vector<core::Check>& checks) {
    std::int64_t start = parent.status == SpanStatus::open ? m_now : parent.end_ms;
    for (const core::Check& check : checks) {
      start -= check.duration_ms;
    }
    start = std::max(start, parent.start_ms);
    for (const core::Check& check : checks) {
      describe_check(add_later(SpanKind::check, parent, check.command, start, start + check.duration_ms), check);
      start += check.duration_ms;
    }
  }

  void describe_check(Span& span, const core::Check& check) {
    span.status = status_for(name_of(check.status));
    if (check.status != core::CheckStatus::passed) {
      span.code = check.status == core::CheckStatus::failed ? "check_failed" : "not_run";
      std::string output(trim(check.output));
      m_masker.mask_text(output);
      span.detail = keep(joined(check.reason, tail(output, k_longest_text / 2)));
    }
  }

  void on_checks_started() {
    if (m_checks != nullptr) {
      abandon(*m_checks);
    }
    m_checks = &add(SpanKind::phase, m_root, "run checks", SpanStatus::open);
  }

  void on_checks_ended() {
    Span& span = m_checks != nullptr ? *std::exchange(m_checks, nullptr) : add(SpanKind::phase, m_root, "run checks");
    const auto verification = Json::parse(m_json).at("data").get<core::Verification>();
    close(span, verification.status == core::GateStatus::pending ? SpanStatus::stopped
                                                                 : status_for(name_of(verification.status)));
    add_checks(span, verification.checks);
  }

  void on_base_check() {
    const auto check = Json::parse(m_json).at("data").get<core::Check>();
    Span& span = add(SpanKind::check, m_root, check.command);
    span.start_ms = std::max(m_root.start_ms, m_now - check.duration_ms);
    describe_check(span, check);
    span.detail = keep(joined("on the base commit", span.detail));
  }

  void on_gate() {
    const std::string_view gate = m_event.text("data.gate");
    const std::string_view status = m_event.text("data.status");
    const bool had_passed = std::exchange(m_gate_passed[std::string(gate)], status == "passed");
    const bool is_verdict = status_for(status) != SpanStatus::open;
    if (is_verdict || had_passed) {
      add(SpanKind::gate, m_root, gate, is_verdict ? status_for(status) : SpanStatus::stopped).detail =
          keep(joined(is_verdict ? fmt::format("{} (basis {})", status, m_event.text("data.basis")) : "lapsed",
                      m_event.text("data.reason")));
    }
  }

  void on_approval() {
    const std::string_view id = m_event.text("data.id");
    const std::string_view status = m_event.text("data.status");
    const std::string_view by = m_event.text("data.decided_by");
    Span*& span = m_approvals[std::string(id)];
    if (span == nullptr) {
      span = &add(SpanKind::approval, m_task != nullptr ? *m_task->span : m_root,
                  fmt::format("{} {}", m_event.text("data.kind"), id));
    }
    close(*span, status_for(status));
    const std::string_view summary = m_event.text("data.summary");
    const std::string_view note = m_event.text("data.decision_note");
    span->detail = keep(joined(fmt::format("{}{}{}{}", status, by.empty() ? "" : " by ", by,
                                           note.empty() ? "" : fmt::format(" (\"{}\")", note)),
                               summary.empty() ? m_event.text("data.reason") : summary));
  }

  void on_finding() {
    add(SpanKind::finding, place(), m_event.text("data.id")).detail =
        keep(joined(m_event.text("data.status"), Json::parse(m_json).at("data").get<core::Finding>().headline()));
  }

  /// What the present event is about, and why.
  std::string gist() const {
    std::string text;
    for (const char* path : {"data.kind", "data.route", "data.gate", "data.target", "data.subject", "data.summary",
                             "data.text", "data.reason"}) {
      text = joined(text, m_event.text(path));
    }
    return text;
  }

  void on_decision() {
    const std::string_view tool = m_event.text("data.tool");
    Span& span = add(SpanKind::decision, place(), tool.empty() ? replace_all(m_type, ".", " ") : std::string(tool));
    span.detail = keep(gist());
    if (m_type == "decision.refused") {
      span.status = SpanStatus::error;
      span.code = "decision_refused";
    }
  }

  void on_other() {
    const bool failed = !m_event.text("data.code").empty() || m_event.text("data.status") == "failed" ||
                        m_event.text("data.status") == "diverged";
    Span& span =
        add(SpanKind::event, place(), replace_all(m_type, ".", " "), failed ? SpanStatus::error : SpanStatus::ok);
    span.code = keep_once(m_event.text("data.code"));
    span.detail = keep(joined(m_event.text("data.status"), gist()));
  }

  void add_steps(const AttemptSpans& attempt, const engine::AttemptKey& key) {
    std::map<std::string, Span*> calls; // The last of each title.
    for (engine::Activity activity{.has_more = true}; activity.has_more;) {
      const std::uint64_t offset = activity.end;
      activity = engine::read_activity(m_repository, key, offset, k_steps_at_once);
      activity.has_more = activity.has_more && activity.end > offset;
      for (const core::Step& step : activity.steps) {
        if (step.kind == core::StepKind::refusal || step.kind == core::StepKind::note) {
          continue; // They have events.
        }
        const std::int64_t time = step.time.empty() ? attempt.span->start_ms : millis_of(step.time);
        // Agents tell of a call when it starts, and again if it fails.
        Span*& span = calls[step.title];
        if (!step.failed || span == nullptr || span->status != SpanStatus::ok || span->name != name_of(step.kind)) {
          span = &add_later(SpanKind::step, working_at(attempt, time), name_of(step.kind), time, time);
        }
        span->end_ms = std::max(span->start_ms, time);
        span->status = step.failed ? SpanStatus::error : SpanStatus::ok;
        span->detail = keep(joined(step.title, step.failed ? trim(step.detail) : ""));
      }
    }
  }

  static const Span& working_at(const AttemptSpans& attempt, std::int64_t time) {
    const Span* found = attempt.span;
    for (const Span* phase : attempt.phases) {
      found = phase->name == "working" && phase->start_ms <= time ? phase : found;
    }
    return *found;
  }

  void put_in_order() {
    Spans by_parent;
    by_parent.reserve(m_trace.spans.size());
    for (const Span& span : m_trace.spans) {
      by_parent.push_back(&span);
    }
    std::ranges::sort(by_parent, [](const Span* left, const Span* right) {
      return left->parent != right->parent
                 ? std::less()(left->parent, right->parent)
                 : std::tie(left->start_ms, left->seq, left->part) < std::tie(right->start_ms, right->seq, right->part);
    });
    m_trace.in_order.reserve(by_parent.size());
    for (Spans waiting = {&m_root}; !waiting.empty();) {
      const Span* span = m_trace.in_order.emplace_back(waiting.back());
      waiting.pop_back();
      const auto children = std::ranges::equal_range(by_parent, span, std::less(), &Span::parent);
      waiting.insert(waiting.end(), std::reverse_iterator(children.end()), std::reverse_iterator(children.begin()));
    }
  }

  Trace& m_trace;
  const git::Repository& m_repository;
  const Masker& m_masker;
  std::int64_t m_now;
  Span& m_root;

  // The present event.
  EventFields m_event;
  std::string_view m_type;
  std::string_view m_json;
  TaskSpans* m_task = nullptr;
  int m_part = 0;

  std::unordered_map<std::string, TaskSpans> m_tasks;
  std::map<std::string, Span*> m_approvals;
  std::map<std::string, bool> m_gate_passed;
  Span* m_checks = nullptr; ///< The run's, while they are under way.
  std::unordered_map<std::int64_t, int> m_later_parts;
  std::unordered_set<std::string_view> m_shared_texts;
  std::string m_scratch;
};

} // namespace

std::string Span::id() const {
  return part == 0 ? std::to_string(seq) : std::to_string(seq) + "." + std::to_string(part);
}

bool is_tool_call(const Span& span) {
  return span.kind == SpanKind::tool ||
         (span.kind == SpanKind::step && span.name != "message" && span.name != "thought" && span.name != "notice");
}

Trace make_trace(store::Reader& reader, const git::Repository& repository, const std::string& run_id,
                 const Masker& masker, const std::function<void(std::string_view)>& on_event) {
  Trace trace{.run = reader.run(run_id)};
  Builder builder(trace, repository, masker);
  store::for_each_event(reader, run_id, [&](std::int64_t seq, std::string_view type, std::string_view json) {
    builder.take_event(seq, type, json);
    if (on_event) {
      on_event(json);
    }
  });
  store::for_each_attempt_outline(reader, run_id, [&](const core::Attempt& attempt) { builder.take_attempt(attempt); });
  builder.finish();
  return trace;
}

} // namespace agentd::trace
