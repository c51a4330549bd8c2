#include "agentd/engine/ongoing_attempt.hpp"

#include "agentd/core/json.hpp"
#include "agentd/core/report_rules.hpp"
#include "agentd/core/spending.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/engine/approvals.hpp"
#include "agentd/engine/chat_workspace.hpp"
#include "agentd/engine/exports.hpp"
#include "agentd/engine/findings.hpp"
#include "agentd/engine/playback.hpp"
#include "agentd/engine/steering.hpp"
#include "agentd/engine/studios.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {
namespace {

using core::AttemptStatus;

constexpr std::size_t k_kept_feedback = 12000;

/// After the clock was set back, earlier decisions lie in the future.
bool was_decided_during(const core::Approval& approval, const core::Attempt& attempt) {
  return approval.decided_at >= attempt.started_at && approval.decided_at <= platform::timestamp();
}

/// An agent that gave up waiting for a decision may not have seen that it came.
void resume_if_approved_meanwhile(RunEdit& edit, core::Position position, const core::Attempt& attempt) {
  if (!edit.state.tasks[position].launched || attempt.status != AttemptStatus::blocked) {
    return;
  }
  for (const core::Approval& approval : edit.transaction.approvals(edit.run.id)) {
    if (!approval.is_for_owner() && approval.task_id == attempt.task_id &&
        approval.status == core::ApprovalStatus::approved && was_decided_during(approval, attempt)) {
      core::restart_with_blocked(edit.state.tasks, position, approval.id + " was approved");
    }
  }
}

void count_cost(core::Run& run, const core::Card& card, const core::Attempt& attempt) {
  if (!core::is_billed(attempt)) {
    return;
  }
  const core::Usage usage = attempt.usage.value_or(core::Usage());
  ++(usage.cost_usd ? run.spent.priced : run.spent.unpriced);
  const core::Budget limits = run.settings.budget.overlaid(run.settings.task_budget).overlaid(card.budget);
  const bool no_tokens = limits.tokens > 0 && usage.input_tokens + usage.output_tokens == 0;
  if (attempt.status == AttemptStatus::completed && !attempt.agent.empty() &&
      (no_tokens || (limits.cost_usd > 0 && !usage.cost_usd))) {
    append_new(run.warnings, {core::unmetered_warning(attempt.agent, no_tokens)});
  }
}

/// A blocker, or a conflict that no attempt could solve.
std::optional<core::Approval> blocker_of(RunEdit& edit, const core::Task& task, const core::Attempt& attempt) {
  // What it has asked for itself says more, and in a checkout the main agent looks after its own Workers.
  const bool has_asked =
      std::ranges::any_of(edit.transaction.approvals(edit.run.id), [&](const core::Approval& approval) {
        return approval.task_id == task.id && !approval.is_for_owner() &&
               (approval.is_pending() ||
                (approval.status == core::ApprovalStatus::denied && was_decided_during(approval, attempt)));
      });
  const bool conflicts = attempt.code == "merge_conflict";
  if (has_asked || (edit.run.in_checkout() && !task.launched) ||
      (attempt.status != AttemptStatus::blocked && !conflicts)) {
    return std::nullopt;
  }
  return core::Approval{.kind = core::ApprovalKind::blocker,
                        .reason = fmt::format("{} cannot go on: {}; approve to have it try again, with your note",
                                              task.id, attempt.reason),
                        .code = conflicts ? "merge_conflict" : "task_blocked",
                        .detail = attempt.result ? attempt.result->summary : ""};
}

void ask_if_stuck(RunEdit& edit, const core::Task& task, const core::Attempt& attempt,
                  std::optional<core::Approval> question) {
  if (!task.is_stuck() || task.phase == core::Phase::dependency || attempt.status == AttemptStatus::cancelled ||
      edit.run.cancelling || task.by_owner) {
    return;
  }
  if (question = question ? question : blocker_of(edit, task, attempt); question) {
    question->task_id = task.id;
    question->round = attempt.number;
    request_approval(edit, *question);
  }
}

} // namespace

OngoingAttempt::OngoingAttempt(Engine& engine, const AttemptKey& key, std::stop_token stop, store::Reader& reader)
    : engine(engine), key(key), playback(playback_of(key.run_id)),
      recorded(playback ? playback->attempt(key.task_id, key.number) : nullptr),
      stop(playback ? playback->stop() : std::move(stop)), site(engine, reader.run(key.run_id)),
      folder(attempt_folder(site.repository, key)), task(reader.task(key.run_id, key.task_id)), card(task.card),
      earlier(reader.attempts(key.run_id, key.task_id)), record(earlier.back()), trail(load_trail(folder)) {
  earlier.pop_back();
  record.agent = record.agent.empty() ? card.agent : record.agent;
  outcome.worth_retrying = !task.task.by_owner;
  forget_unfinished_edits(earlier);
  record.checks = checks_not_run(card.verify, "the attempt ended before its checks");
  if (recorded != nullptr) {
    record.agent = recorded->record.agent;
    record.feedback = recorded->record.feedback; // It quotes the output of checks, which is seldom the same twice.
  } else if (site.run.is_replaying()) {
    outcome.worth_retrying = false;
    fail("not_recorded", "a replay starts no agent or command, and this attempt is not in its recording");
  }
}

void OngoingAttempt::note_studio(store::Reader& reader, const std::string& name) {
  if (auto studio = name.empty() ? std::nullopt : own_studio(reader, name, key.run_id);
      studio && std::ranges::count(trail.studios, studio->name, &core::Studio::name) == 0) {
    trail.studios.push_back(std::move(*studio));
  }
}

void OngoingAttempt::leave_trail() {
  if (!going()) {
    trail.halt = {outcome.status,         record.code, outcome.reason, outcome.feedback,
                  outcome.worth_retrying, stops_agent, question};
  }
  save_trail(folder, trail);
}

void OngoingAttempt::end(AttemptStatus status, const std::string& code, const std::string& reason,
                         const std::string& detail) {
  const std::string refusal = site.explain_refusal(reason + "\n" + detail);
  if (going()) {
    outcome.status = status;
    outcome.reason = head(reason, 1000) + (refusal.empty() ? "" : "; " + refusal);
    record.code = code;
  }
  outcome.feedback += fmt::format("Attempt {} did not complete: {}\n{}\n", key.number, reason, detail);
}

void OngoingAttempt::fail(const std::string& code, const std::string& reason, const std::string& detail) {
  end(AttemptStatus::failed, code, reason, detail);
}

void OngoingAttempt::note_stop() {
  end(AttemptStatus::interrupted, "interrupted", "it was stopped while it ran");
}

void OngoingAttempt::guarded(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception&) {
    const Error error = to_error(std::current_exception());
    if (stop.stop_requested()) {
      note_stop();
    }
    outcome.worth_retrying = outcome.worth_retrying && error.code() != "tool_missing";
    fail(error.code(), error.what());
  }
}

void OngoingAttempt::judge_checks(const std::vector<core::Check>& checks, const std::string& code,
                                  std::string_view kind) {
  if (const core::Check* failure = core::first_failure(checks)) {
    fail(code, fmt::format("{} {}", kind, failure->describe()), failure->output);
  } else if (!all_passed(checks)) {
    note_stop();
  }
}

void OngoingAttempt::judge_report() {
  if (!record.result || record.result->status == core::ReportStatus::completed) {
    return;
  }
  const core::ResultReport& report = *record.result;
  if (!report.objection.empty()) {
    end(AttemptStatus::blocked, core::code_of(report.objection), report.objection);
    return;
  }
  // An outside agent that gives up is not tried again until someone says so.
  outcome.worth_retrying = outcome.worth_retrying && card.is_launched();
  end(report.status == core::ReportStatus::blocked ? AttemptStatus::blocked : AttemptStatus::failed,
      "reported_" + name_of(report.status),
      fmt::format("it reported itself {}: {}", name_of(report.status),
                  report.blockers.empty() ? report.summary : join(report.blockers, "; ")));
}

void OngoingAttempt::enter(core::Phase phase, const Engine::Edit& also) {
  engine.record_outcome(key.run_id, [&](RunEdit& edit) {
    edit.state.tasks.update(task.position, [&](core::Task& state) {
      state.phase = state.phase == core::Phase::cancelling ? state.phase : phase;
    });
    if (also) {
      also(edit);
    }
  });
}

void OngoingAttempt::save_and_enter(core::Phase phase, const Engine::Edit& also) {
  enter(phase, [&](RunEdit& edit) {
    edit.transaction.save_attempt(key.run_id, record);
    if (also) {
      also(edit);
    }
  });
}

platform::Command OngoingAttempt::command_for(Occupant occupant) const {
  const bool is_chat = site.run.is_chat();
  occupant.card = is_chat ? nullptr : &card;
  platform::Command command =
      worktree ? worktree->command(stop, occupant)
               : site.command(is_chat ? chat_workspace(site.run) : site.repository.checkout, stop, occupant);
  command.timeout = Millis(core::timeout_ms(card, site.run.settings));
  command.environment.set("AGENTD_TASK", key.task_id);
  command.environment.set("AGENTD_ATTEMPT", std::to_string(key.number));
  return command;
}

OutputLog& OngoingAttempt::log() {
  return m_log ? *m_log : m_log.emplace(log_file(folder));
}

void OngoingAttempt::finish() {
  outcome.tree = record.start_tree;
  // What it was sent back for still stands when an attempt at that fails.
  outcome.feedback = trim(head(record.feedback, k_kept_feedback) + "\n\n" + outcome.feedback);
  record.ended_at = platform::timestamp();
  export_result(site.repository, key,
                record.result.value_or(core::ResultReport{core::ReportStatus::failed, "", outcome.reason}));
  engine.record_outcome(key.run_id, [&](RunEdit& edit) {
    core::Attempt ended = record;
    ended.status = core::finish_attempt(edit.state, task.position, outcome);
    const core::Task& state = edit.state.tasks[task.position];
    ended.reason = state.reason;
    if (ended.status == AttemptStatus::cancelled) {
      ended.code = "cancelled";
    }
    // What was applied to a checkout is there, cancelled or not.
    if (!ended.merged_commit.empty() && (ended.status == AttemptStatus::completed || edit.run.in_checkout())) {
      core::move_tip(edit.state, ended.merged_commit, merged_tree);
      edit.transaction.save_authorship(key.run_id, card.id, core::paths_of(ended.audit.value_or(core::Audit()).changes),
                                       core::Basis::observed);
    } else {
      ended.merged_commit.clear();
    }
    count_cost(edit.run, card, ended);
    edit.transaction.save_attempt(key.run_id, ended);
    edit.emit("attempt.ended", card.id,
              {{"number", ended.number},
               {"status", ended.status},
               {"code", ended.code},
               {"reason", ended.reason},
               {"seal", seal_of(ended)},
               {"files_changed", is_worker() && ended.audit ? ended.audit->changes.size() : 0}});
    if (!state.by_owner) {
      take_findings(edit, state, ended);
    }
    if (!stops_agent.empty()) {
      edit.run.stopped_agents[ended.agent] = stops_agent;
    }
    if (on_finish) {
      on_finish(edit);
    }
    resume_if_approved_meanwhile(edit, task.position, ended);
    ask_if_stuck(edit, state, ended, question);
    if (state.by_owner && state.edit_was_tried()) {
      edit.state.tasks.update(task.position, [&](core::Task& edited) { edited.launched = card.is_launched(); });
    }
  });
}

} // namespace agentd::engine
