#include "agentd/engine/claims.hpp"

#include "agentd/core/claims.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/core/unscoped.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/util/crypto.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

/// Long enough for a bridge to find a daemon that has restarted.
constexpr std::chrono::seconds k_reconnect_grace{3};
constexpr std::size_t k_lease_length = 20;

core::Position first_claimable(const core::RunState& state) {
  for (const core::Position position : state.tasks.claimable()) {
    if (!core::lacks_scope(state.run, state.tasks[position]) &&
        !core::overlapping_writer(state, state.tasks[position])) {
      return position;
    }
  }
  throw conflict("nothing_ready", "no task can be claimed now; wait_for_events returns when something changes");
}

bool has_unfinished_work(const std::vector<core::Attempt>& attempts) {
  return unfinished_work(attempts) != nullptr;
}

void start_attempt(RunEdit& edit, core::Position position, const core::Claim& claim) {
  const store::TaskRecord record = edit.transaction.task(edit.run.id, edit.state.tasks[position].id);
  core::require_scope(edit.run, record.task);
  // Off the run's branch there is nothing to audit or to check, only a verdict to take.
  if (!edit.run.in_checkout() && !claim.in_worktree &&
      (record.card.role == core::Role::worker || !record.card.verify.empty()) && !record.task.launched) {
    throw conflict(
        "claim_needed",
        fmt::format("{} works on a branch: call claim_task, and work in the folder that it gives", edit.run.id));
  }
  if (!claim.in_worktree && !record.task.launched &&
      has_unfinished_work(edit.transaction.attempts(edit.run.id, record.task.id))) {
    throw conflict(
        "claim_needed",
        fmt::format(
            "an earlier attempt at {} has work that was not applied: call claim_task, which gives a folder with it",
            record.task.id));
  }
  core::claim_task(edit.state, position, claim);
  edit.start_attempt(position);
}

/// A new result adds to the paths that were reported before, but takes back those that the card does not allow: if
/// they are still changed, the audit finds them anyway.
void save_reported_paths(RunEdit& edit, const core::Card& card, const Strings& paths) {
  const core::Scope scope(card.allowed_paths, card.blocked_paths, edit.run.settings.exemptions);
  const Strings observed = edit.transaction.paths_by(edit.run.id, card.id, true);
  Strings reported = edit.transaction.paths_by(edit.run.id, card.id);
  const bool recorded_before = edit.state.tasks[edit.state.tasks.position_of(card.id)].attempts > 1;
  std::erase_if(reported, [&](const std::string& path) {
    return contains(observed, path) || (recorded_before && scope.objection_to(path) != nullptr);
  });
  append_new(reported, paths);
  edit.transaction.forget_reported_paths(edit.run.id, card.id);
  edit.transaction.save_authorship(edit.run.id, card.id, reported, core::Basis::reported);
}

/// Without a lease to go by, a late result is known by its bridge.
void refuse_former_holder(const std::vector<core::Attempt>& attempts, const Claimant& claimant) {
  const auto own = std::ranges::find(attempts.rbegin(), attempts.rend(), claimant.holder, &core::Attempt::holder);
  if (!claimant.holder.empty() && own != attempts.rend() &&
      (own != attempts.rbegin() ? !attempts.back().holder.empty() : own->status == core::AttemptStatus::interrupted)) {
    throw conflict("lease_lost",
                   fmt::format("your claim on {} has ended, so this result is refused; call claim_task again if "
                               "the task is still open",
                               claimant.task_id));
  }
  if (!attempts.empty() && attempts.back().status == core::AttemptStatus::completed &&
      !attempts.back().holder.empty() && attempts.back().holder != claimant.holder) {
    throw conflict("task_ended",
                   fmt::format("another agent has completed {}; to do it again, call claim_task once it is pending",
                               claimant.task_id));
  }
}

} // namespace

const core::Attempt* unfinished_work(const std::vector<core::Attempt>& attempts) {
  // One with no audit never had the files, as when its setup failed, and so passes on those of the one before.
  const auto last = std::find_if(attempts.rbegin(), attempts.rend(), [](const core::Attempt& attempt) {
    return attempt.status == core::AttemptStatus::completed || attempt.audit;
  });
  return last == attempts.rend() || last->status == core::AttemptStatus::completed || last->kept_commit.empty()
             ? nullptr
             : &*last;
}

AttemptKey claim(Engine& engine, const Claimant& claimant, Hold hold) {
  observe_checkout(engine, claimant.run_id);
  AttemptKey key;
  engine.change_run(claimant.run_id, [&](RunEdit& edit) {
    const core::Position position =
        claimant.task_id.empty() ? first_claimable(edit.state) : edit.state.tasks.position_of(claimant.task_id);
    const core::Task& task = edit.state.tasks[position];
    if (!claimant.lease.empty()) {
      // A worktree may take longer to prepare than a call may wait, and then the caller asks again.
      if (task.phase != core::Phase::preparing || task.lease != claimant.lease) {
        core::require_holder(task, claimant.lease, claimant.holder);
      }
      edit.state.tasks.update(position, [&](core::Task& renewed) { renewed.holder = claimant.holder; });
    } else if (hold == Hold::mark) {
      start_attempt(edit, position, {});
    } else {
      start_attempt(edit, position,
                    {random_token().substr(0, k_lease_length), claimant.holder,
                     hold == Hold::lease_in_worktree || !edit.run.in_checkout() ||
                         has_unfinished_work(edit.transaction.attempts(edit.run.id, task.id))});
    }
    key = {claimant.run_id, task.id, task.attempts};
    if (hold != Hold::mark) {
      edit.transaction.after_commit([&engine, key] { engine.start_lease_watch(key); });
    }
  });
  return key;
}

AttemptKey submit_result(Engine& engine, const Claimant& claimant,
                         const std::function<core::ResultReport(const core::Card&, const fs::path&)>& read) {
  observe_checkout(engine, claimant.run_id);
  AttemptKey key;
  engine.change_run(claimant.run_id, [&](RunEdit& edit) {
    const core::Position position = edit.state.tasks.position_of(claimant.task_id);
    const core::Task& task = edit.state.tasks[position];
    const core::Card card = edit.transaction.task(claimant.run_id, task.id).card;
    const auto attempts = edit.transaction.attempts(claimant.run_id, task.id);
    const bool claimed = task.status == core::TaskStatus::running || !claimant.lease.empty();
    if (claimed) {
      core::require_holder(task, claimant.lease, claimant.holder);
    } else {
      refuse_former_holder(attempts, claimant);
    }
    const std::string worktree = claimed ? attempts.back().worktree : "";
    const core::ResultReport report = read(card, worktree.empty() ? edit.run.place.checkout : worktree);
    if (!worktree.empty() && !report.objection.empty()) {
      throw bad_input("result_refused", report.objection); // The claim, and so the worktree, stays.
    }
    if (!claimed) {
      start_attempt(edit, position, {});
    }
    key = {claimant.run_id, task.id, task.attempts};
    core::Attempt attempt = edit.transaction.attempt(key.run_id, key.task_id, key.number);
    attempt.result = report;
    edit.transaction.save_attempt(key.run_id, attempt);
    if (worktree.empty() && card.role == core::Role::worker) {
      save_reported_paths(edit, card, report.files_changed);
    }
    core::close_claim(edit.state, position, "");
  });
  return key;
}

void watch_lease(Engine& engine, const AttemptKey& key, const std::stop_token& stop) {
  const store::TaskRecord claimed =
      engine.store().read([&](store::Reader& reader) { return reader.task(key.run_id, key.task_id); });
  const std::string& holder = claimed.task.holder;
  const Millis grace =
      holder.empty() ? Millis(core::timeout_ms(claimed.card, engine.read_run(key.run_id).settings)) : k_reconnect_grace;
  for (bool held = !claimed.task.lease.empty(); held && engine.holders().wait_until_gone(holder, grace, stop);) {
    engine.record_outcome(key.run_id, [&](RunEdit& edit) {
      const core::Task& task = edit.state.tasks[claimed.position];
      held = task.lease == claimed.task.lease && !stop.stop_requested();
      if (held && task.phase == core::Phase::working) {
        core::close_claim(edit.state, claimed.position,
                          holder.empty() ? "its lease ran out" : "its holder disconnected");
      }
    });
  }
}

} // namespace agentd::engine
