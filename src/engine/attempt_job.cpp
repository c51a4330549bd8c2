#include "agentd/engine/attempt_job.hpp"

#include "agentd/core/lockfiles.hpp"
#include "agentd/engine/attempt_replay.hpp"
#include "agentd/engine/chat.hpp"
#include "agentd/engine/decisions.hpp"
#include "agentd/engine/outage.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

using core::Phase;

std::unique_ptr<OngoingAttempt> load(Engine& engine, const AttemptKey& key, const std::stop_token& stop) {
  std::unique_ptr<OngoingAttempt> attempt;
  outlast_store_failure(engine.jobs().closing(), [&] {
    attempt = engine.store().read(
        [&](store::Reader& reader) { return std::make_unique<OngoingAttempt>(engine, key, stop, reader); });
  });
  return attempt;
}

/// An audit would take a worktree that has been removed for the agent's deletion of every file.
void require_worktree(OngoingAttempt& attempt) {
  if (attempt.handed_over && attempt.worktree && !attempt.record.audit && !fs::exists(attempt.worktree->folder())) {
    attempt.worktree.reset();
    if (attempt.outcome.status == core::AttemptStatus::failed) {
      attempt.outcome.status = core::AttemptStatus::completed; // So that the cause replaces its effect as the reason.
    }
    attempt.fail("worktree_missing", "its worktree is gone: " + attempt.record.worktree);
  }
}

void run_card_checks(OngoingAttempt& attempt) {
  const core::Card& card = attempt.card;
  if (!attempt.going() || card.verify.empty()) {
    return;
  }
  if (attempt.recorded != nullptr && !attempt.worktree) {
    throw conflict("not_recorded", "its checks have no worktree"); // A bundle's commands must not run in the checkout.
  }
  // With the audit stored, a daemon that takes over does not take what the checks wrote for the agent's work.
  attempt.save_and_enter(Phase::verifying);
  if (attempt.task.task.by_owner && attempt.worktree && attempt.record.audit &&
      std::ranges::any_of(attempt.record.audit->changes, core::describes_packages, &core::Change::path)) {
    attempt.judge_checks(attempt.worktree->set_up_again(attempt.log(), attempt.stop), "setup_failed", "setup");
    if (!attempt.going()) {
      return;
    }
  }
  std::optional<platform::ReservedPort> port;
  const platform::Command how = attempt.worktree ? attempt.command() : with_port(attempt.command(), port.emplace());
  const std::string& lock = card.check_lock.empty() ? attempt.site.run.settings.check_lock : card.check_lock;
  attempt.record.checks = run_checks_in_turn(card.verify, lock, how, attempt.log());
  attempt.judge_checks(attempt.record.checks, "check_failed", "check");
}

/// If the snapshot failed, the worktree is the only copy of the agent's work, and stays.
Worktree* spent_worktree(OngoingAttempt& attempt) {
  return attempt.worktree && (attempt.record.audit || !attempt.handed_over) ? &*attempt.worktree : nullptr;
}

void note_chosen_studio(OngoingAttempt& attempt) {
  if (!core::shapes_plan(attempt.card.role) || attempt.record.decision.empty()) {
    return;
  }
  const Json decision = parse_json(attempt.record.decision);
  const Json& studio = member(decision.contains("plan") ? decision["plan"] : decision, "studio");
  attempt.engine.store().read([&](store::Reader& reader) {
    attempt.note_studio(reader, studio.is_string() ? studio.get<std::string>() : text_member(studio, "name"));
  });
  save_trail(attempt.folder, attempt.trail);
}

/// All that follows the agent's work, whoever started the agent.
void conclude(OngoingAttempt& attempt) {
  attempt.guarded([&] { require_worktree(attempt); });
  if (!attempt.going()) {
    attempt.guarded([&] { attempt.leave_trail(); });
  }
  attempt.guarded([&] { audit_worktree(attempt); });
  if (attempt.recorded != nullptr) {
    stop_as_recorded(attempt);
  }
  attempt.guarded([&] { run_card_checks(attempt); });
  const Playback::Floor floor = attempt.recorded != nullptr ? await_ending(attempt) : nullptr;
  attempt.guarded([&] {
    take_decision(attempt);
    note_chosen_studio(attempt);
  });

  Worktree* const spent = spent_worktree(attempt);
  {
    std::unique_lock merging(attempt.engine.locks().tip, std::defer_lock);
    if (attempt.going() && attempt.has_work_to_merge()) {
      attempt.guarded([&] {
        attempt.save_and_enter(Phase::merging);
        merging.lock();
        merge_work(attempt);
      });
    }
    if (spent != nullptr) {
      spent->announce_release();
    }
    attempt.finish();
  }
  if (spent != nullptr) {
    spent->release();
  }
  if (spent != nullptr || attempt.task.task.phase == Phase::preparing) {
    tidy_worktrees(attempt.engine, attempt.site.run); // Also for one that a crash left half made.
  }
}

void give_up(OngoingAttempt& attempt, const std::string& code, const std::string& reason) {
  attempt.end(core::AttemptStatus::interrupted, code, reason);
  attempt.guarded([&] { reopen_worktree(attempt); });
  if (attempt.handed_over && !attempt.worktree && !attempt.record.audit) {
    attempt.outcome.reason += ", and its worktree is gone";
  }
  conclude(attempt);
}

void prepare_claim(OngoingAttempt& attempt) {
  attempt.guarded([&] { prepare_worktree(attempt); });
  if (!attempt.going()) {
    conclude(attempt);
    return;
  }
  attempt.record.feedback = trim(attempt.record.feedback + "\n\n" + attempt.note);
  attempt.save_and_enter(Phase::working, [&](RunEdit& edit) {
    edit.state.tasks.update(attempt.task.position, [](core::Task& task) { task.in_hand = false; });
  });
}

/// Also an outside agent's. The replay must not be left waiting for a job that has failed.
void replay_attempt(OngoingAttempt& attempt) {
  try {
    attempt.guarded([&] {
      if (needs_worktree(attempt)) {
        prepare_worktree(attempt);
      }
      if (attempt.task.task.launched) {
        run_turn(attempt);
      }
      end_turn_as_recorded(attempt);
    });
    if (const auto& halt = attempt.recorded->trail.halt;
        !attempt.going() && (!halt || halt->code != attempt.record.code)) {
      attempt.playback->diverge({attempt.key.task_id, attempt.key.number, "status", "it failed where it did not before",
                                 halt ? halt->reason : "", attempt.outcome.reason});
    }
    conclude(attempt);
  } catch (const std::exception& error) {
    diverge(attempt, {.subject = "error", .reason = error.what()});
  }
}

} // namespace

void run_attempt(Engine& engine, const AttemptKey& key, const std::stop_token& stop) {
  const auto attempt = load(engine, key, stop);
  if (attempt->site.run.is_chat()) {
    run_chat_turn(*attempt);
    return;
  }
  if (attempt->recorded != nullptr) {
    replay_attempt(*attempt);
    return;
  }
  attempt->guarded([&] {
    prepare_worktree(*attempt);
    run_turn(*attempt);
  });
  conclude(*attempt);
}

void salvage_attempt(Engine& engine, const AttemptKey& key) {
  give_up(*load(engine, key, {}), "interrupted", "the daemon ended while it ran");
}

void continue_claim(Engine& engine, const AttemptKey& key, const std::stop_token& stop) {
  const auto attempt = load(engine, key, stop);
  const core::Task& task = attempt->task.task;
  if (attempt->recorded != nullptr) {
    replay_attempt(*attempt);
  } else if (task.phase == Phase::preparing) {
    prepare_claim(*attempt);
  } else if (task.phase == Phase::cancelling || !attempt->record.result) {
    give_up(*attempt, "claim_ended", task.reason);
  } else {
    attempt->judge_report();
    attempt->guarded([&] { reopen_worktree(*attempt); });
    conclude(*attempt);
  }
}

} // namespace agentd::engine
