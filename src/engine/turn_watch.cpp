#include "agentd/engine/turn_watch.hpp"

#include "agentd/core/json.hpp"
#include "agentd/core/spending.hpp"
#include "agentd/engine/activity.hpp"
#include "agentd/engine/builtin_agent.hpp"
#include "agentd/engine/meter.hpp"
#include "agentd/util/json.hpp"
#include "agentd/util/log.hpp"

namespace agentd::engine {
namespace {

using namespace std::chrono_literals;

constexpr Millis k_tick = 200ms;
constexpr Millis k_time_to_exit = 3s;
constexpr Millis k_usual_stall_timeout = 10min;

/// A command may well be a long, silent build, and each call of the built-in agent has a limit of its own.
std::optional<Millis> stall_timeout(const core::RunSettings& settings, const config::AgentProfile& profile) {
  if (settings.stall_timeout_ms > 0) {
    return Millis(settings.stall_timeout_ms);
  }
  return profile.runtime == config::RuntimeKind::command || profile.builtin ? std::nullopt
                                                                            : std::optional(k_usual_stall_timeout);
}

std::optional<core::Usage> priced(std::optional<core::Usage> usage, const std::optional<config::Prices>& prices) {
  if (usage && !usage->cost_usd && prices) {
    const auto millions = [](std::int64_t tokens) { return static_cast<double>(tokens) / 1e6; };
    usage->cost_usd = (millions(usage->input_tokens - usage->cached_input_tokens) * prices->input) +
                      (millions(usage->cached_input_tokens) * prices->cached_input) +
                      (millions(usage->output_tokens) * prices->output);
  }
  return usage;
}

std::optional<core::Usage> sum(const std::optional<core::Usage>& left, const std::optional<core::Usage>& right) {
  return left && right ? *left + *right : left ? left : right;
}

template <typename Duration>
Millis in_millis(Duration duration) {
  return std::chrono::ceil<Millis>(duration);
}

} // namespace

TurnWatch::TurnWatch(OngoingAttempt& attempt, const config::AgentProfile& profile)
    : m_attempt(attempt), m_profile(profile),
      m_task_budget(attempt.site.run.settings.task_budget.overlaid(attempt.card.budget)),
      m_stall_timeout(stall_timeout(attempt.site.run.settings, profile)) {
  m_attempt.engine.meter().begin(m_attempt.key.run_id);
}

TurnWatch::~TurnWatch() {
  m_attempt.engine.meter().end(m_attempt.key.run_id, m_attempt.key.task_id);
}

runtimes::AgentResult TurnWatch::run(runtimes::Turn turn) {
  std::stop_source stopper;
  const std::stop_callback pass_on(m_attempt.stop, [&] { stopper.request_stop(); });
  OutputLog& log = m_attempt.log();
  m_seen = {
      .session_id = m_seen.session_id, .model = m_seen.model, .earlier_turns = usage(), .last_output = Clock::now()};
  turn.command.stop = stopper.get_token();
  turn.cost_left_usd = cost_left();
  turn.on_output = [&](std::string_view chunk) {
    log.write(chunk);
    const std::lock_guard lock(m_mutex);
    m_seen.last_output = Clock::now();
  };
  turn.on_step = [&](const core::Step& step) {
    record_step(m_attempt.site.repository, m_attempt.key, step);
    const std::lock_guard lock(m_mutex);
    m_seen.has_new_steps = true;
  };
  turn.on_progress = [&](const runtimes::Conclusion& conclusion) { see(conclusion); };

  const std::jthread watcher([&](const std::stop_token& ended) { watch(ended, stopper); });
  runtimes::AgentResult result = m_profile.builtin ? run_builtin_agent(m_attempt, m_profile, *this, turn)
                                                   : runtimes::run_agent(m_profile, std::move(turn));
  see(result.conclusion);
  return result;
}

void TurnWatch::see(const runtimes::Conclusion& conclusion) {
  const std::lock_guard lock(m_mutex);
  m_seen.session_id = conclusion.session_id.empty() ? m_seen.session_id : conclusion.session_id;
  m_seen.model = conclusion.model.empty() ? m_seen.model : conclusion.model;
  // The built-in agent prices each call itself, by its model.
  m_seen.this_turn = conclusion.usage ? priced(conclusion.usage, m_profile.builtin ? std::nullopt : m_profile.prices)
                                      : m_seen.this_turn;
  if (conclusion.failure.empty() && !m_seen.finished_at) {
    m_seen.finished_at = Clock::now();
  }
  m_seen.usage_changed = true;
  m_changed.notify_all();
}

bool TurnWatch::is_booking_due(Millis since_last) {
  const core::Budget& budget = m_attempt.site.run.settings.budget;
  const std::lock_guard lock(m_mutex);
  const bool each_second = m_seen.usage_changed || m_seen.has_new_steps || budget.time_ms > 0;
  const bool at_once = m_seen.usage_changed && (budget.tokens > 0 || budget.cost_usd > 0);
  return at_once || since_last >= (each_second ? 1s : 30s);
}

void TurnWatch::watch(const std::stop_token& ended, std::stop_source turn) {
  for (Clock::time_point booked = Clock::now(); !ended.stop_requested();) {
    if (is_booking_due(in_millis(Clock::now() - booked))) {
      try {
        m_attempt.engine.change_run(m_attempt.key.run_id, [&](RunEdit& edit) { book(edit); });
      } catch (const std::exception& error) {
        log::error(fmt::format("the usage of {} could not be stored: {}", m_attempt.key.task_id, error.what()));
      }
      booked = Clock::now();
    }
    const bool over_budget = is_over_budget();
    std::unique_lock lock(m_mutex);
    m_seen.stalled = m_stall_timeout && Clock::now() - m_seen.last_output >= *m_stall_timeout;
    // One that has finished its turn is about to exit, and its work is paid for.
    const bool is_leaving = m_seen.finished_at && Clock::now() - *m_seen.finished_at < k_time_to_exit;
    if (m_seen.stalled || (over_budget && !is_leaving)) {
      lock.unlock();
      turn.request_stop();
      return;
    }
    m_changed.wait_for(lock, ended, k_tick, [&, before = m_seen.this_turn] { return m_seen.this_turn != before; });
  }
}

std::optional<core::Usage> TurnWatch::usage() {
  const std::lock_guard lock(m_mutex);
  return sum(m_seen.earlier_turns, m_seen.this_turn);
}

core::Spending TurnWatch::task_spending() {
  core::Spending spent = core::spending_of(m_attempt.earlier);
  spent.add(usage());
  spent.time_ms += in_millis(Clock::now() - m_started).count();
  return spent;
}

std::optional<double> TurnWatch::cost_left() {
  std::optional<double> left;
  if (const double limit = m_attempt.site.run.settings.budget.cost_usd; limit > 0) {
    left = limit - m_run_cost_usd;
    if (m_profile.runtime == config::RuntimeKind::claude && !m_profile.prices) {
      left = m_attempt.engine.meter().reserve(m_attempt.key.run_id, m_attempt.key.task_id, *left, m_tasks_at_once);
    }
  }
  if (const double limit = m_task_budget.cost_usd; limit > 0) {
    left = std::min(limit - task_spending().known_cost_usd, left.value_or(limit));
  }
  return left;
}

core::Attempt TurnWatch::book(RunEdit& edit) {
  const AttemptKey& key = m_attempt.key;
  core::Attempt stored = edit.transaction.attempt(key.run_id, key.task_id, key.number);
  const std::optional<core::Usage> used = usage();
  core::add_difference(edit.run.spent, stored.usage.value_or(core::Usage()), used.value_or(core::Usage()));
  edit.run.spent.time_ms += m_attempt.engine.meter().take_time(key.run_id);
  m_attempt.engine.meter().set_reached(key.run_id, edit.run.settings.budget.reached_by(edit.run.spent));

  const std::lock_guard lock(m_mutex);
  if (m_seen.has_new_steps || used != stored.usage) {
    edit.emit("attempt.progress", key.task_id, {{"number", key.number}, {"usage", used}});
  }
  m_seen.has_new_steps = m_seen.usage_changed = false;
  m_run_cost_usd = edit.run.spent.known_cost_usd;
  m_tasks_at_once = std::min(edit.run.settings.max_parallel, edit.state.tasks.launched_tally().unfinished());
  stored.usage = used;
  stored.session_id = m_seen.session_id;
  stored.model = m_seen.model.empty() ? m_profile.model : m_seen.model;
  stored.worked_ms = m_seen.last_output == Clock::time_point() ? 0 : in_millis(Clock::now() - m_started).count();
  edit.transaction.save_attempt(key.run_id, stored);
  return stored;
}

bool TurnWatch::end_if_over_budget() {
  const core::Spending spent = task_spending();
  if (const std::string reached = m_task_budget.reached_by(spent); !reached.empty()) {
    const core::Budget extended = m_task_budget.extended_past(spent);
    m_attempt.end(core::AttemptStatus::blocked, "budget_exceeded", "it reached " + reached);
    m_attempt.question = {.kind = core::ApprovalKind::budget,
                          .reason = fmt::format("{} has reached {}; approve to go on up to {}", m_attempt.key.task_id,
                                                reached, extended.describe()),
                          .code = "task_budget",
                          .budget = extended};
    return true;
  }
  const std::string reached = m_attempt.engine.meter().reached(m_attempt.key.run_id);
  if (!reached.empty()) {
    m_attempt.end(core::AttemptStatus::interrupted, "budget_exceeded", "the run reached " + reached);
  }
  return !reached.empty();
}

bool TurnWatch::is_over_budget() {
  return !m_task_budget.reached_by(task_spending()).empty() ||
         !m_attempt.engine.meter().reached(m_attempt.key.run_id).empty();
}

void TurnWatch::end_as_stopped() {
  if (m_attempt.stop.stop_requested() || !(end_if_stalled() || end_if_over_budget())) {
    m_attempt.note_stop();
  }
}

bool TurnWatch::end_if_stalled() {
  if (m_seen.stalled) {
    m_attempt.fail("stalled", fmt::format("it stalled: {} printed nothing for {} (stall_timeout)", m_profile.name,
                                          format_duration(m_stall_timeout.value_or(Millis(0)))));
  }
  return m_seen.stalled;
}

bool close_turn(OngoingAttempt& attempt, TurnWatch& watch, const runtimes::AgentResult& agent) {
  const bool can_go_on = attempt.going() && attempt.card.command.empty() && agent.ending == platform::Ending::exited;
  const bool used_share =
      agent.code == "budget_exceeded" && agent.conclusion.usage.value_or(core::Usage()).known_cost() > 0;
  const std::string code = attempt.record.code;
  bool again = false;
  attempt.enter(core::Phase::auditing, [&](RunEdit& edit) {
    attempt.record = watch.book(edit);
    const bool has_note =
        agent.code.empty() && !edit.transaction.steering(attempt.key.run_id, attempt.key.task_id).notes.empty();
    again =
        can_go_on && (used_share || has_note) && edit.state.tasks[attempt.task.position].phase == core::Phase::auditing;
    if (again) {
      edit.state.tasks.update(attempt.task.position, [](core::Task& task) { task.phase = core::Phase::working; });
    }
  });
  attempt.record.code = code;
  return again;
}

} // namespace agentd::engine
