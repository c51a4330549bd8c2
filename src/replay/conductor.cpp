#include "agentd/replay/conductor.hpp"

#include "agentd/core/claims.hpp"
#include "agentd/core/json.hpp"
#include "agentd/core/rework.hpp"
#include "agentd/engine/acts.hpp"
#include "agentd/engine/approvals.hpp"
#include "agentd/engine/chat.hpp"
#include "agentd/engine/findings.hpp"
#include "agentd/engine/run_site.hpp"
#include "agentd/engine/searches.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/trace/comparison.hpp"

#include <algorithm>
#include <span>

namespace agentd::replay {
namespace {

using core::ApprovalStatus;
using core::GateStatus;
using engine::RunEdit;

constexpr std::size_t k_most_patch_bytes = 1500;

std::string describe(const std::vector<core::Check>& checks) {
  std::string text;
  for (const core::Check& check : checks) {
    text += check.status == core::CheckStatus::failed
                ? fmt::format("{}\n{}\n", check.describe(), tail(trim(check.output), 500))
                : fmt::format("`{}`: {}\n", check.command, name_of(check.status));
  }
  return text;
}

bool have_same_outcomes(const std::vector<core::Check>& left, const std::vector<core::Check>& right) {
  return std::ranges::equal(left, right, {}, &core::Check::status, &core::Check::status);
}

std::string ending_of(const core::Attempt& attempt) {
  return name_of(attempt.status) + (attempt.reason.empty() ? "" : ": " + attempt.reason);
}

bool is_pull_request_finding(const Cue& cue) {
  return cue.kind == CueKind::finding && core::is_from_pull_request(cue.data.get<core::Finding>());
}

class Conductor {
public:
  Conductor(engine::Engine& engine, const core::Run& run, const Script& script, engine::Playback& playback)
      : m_engine(engine), m_id(run.id), m_goes_live(!run.replay->from.empty()), m_script(script), m_playback(playback) {
  }

  std::optional<core::Divergence> conduct() {
    for (auto cue = m_script.cues.begin(); cue != m_script.cues.end() && is_going(); ++cue) {
      try {
        if (is_pull_request_finding(*cue)) {
          const auto end = std::find_if_not(cue, m_script.cues.end(), is_pull_request_finding);
          repeat_round({cue, end});
          cue = std::prev(end);
        } else {
          give(*cue);
        }
      } catch (const std::exception& error) {
        diverge(*cue, "event", fmt::format("what was done next cannot be done again: {}", error.what()));
      }
    }
    settle();
    if (std::optional<core::Divergence> found = m_playback.divergence()) {
      std::tie(found->expected, found->actual) = trace::where_they_part(found->expected, found->actual);
      const std::string attempt = found->attempt > 0 ? fmt::format(", attempt {}", found->attempt) : "";
      found->reason =
          found->task.empty() ? found->reason : fmt::format("{}{}: {}", found->task, attempt, found->reason);
      return found;
    }
    if (m_goes_live || !is_going()) {
      return std::nullopt;
    }
    return trace::first_divergence(trace::compare_runs(
        m_script.original,
        m_engine.store().read([&](store::Reader& reader) { return trace::state_of(reader, m_id); })));
  }

private:
  bool is_going() const { return !m_playback.stop().stop_requested(); }

  void diverge(const Cue& cue, const std::string& subject, const std::string& reason, const std::string& expected = "",
               const std::string& actual = "") {
    m_playback.diverge({cue.task, cue.attempt, subject, reason, expected, actual});
  }

  void change(const engine::Engine::Edit& edit) { m_engine.record_outcome(m_id, edit); }

  /// Returns the run once `done` holds for it, or the playback stops.
  core::Run await(const std::function<bool(const core::Run&)>& done) {
    for (;;) {
      const std::int64_t seen = m_engine.store().last_seq();
      if (core::Run run = m_engine.read_run(m_id); done(run) || !is_going()) {
        return run;
      }
      // Not every change has an event.
      m_engine.store().wait_past(seen, std::chrono::steady_clock::now() + Millis(10), m_playback.stop());
    }
  }

  /// Waits for the jobs that need no cue, since what a person can do depends on whether the run has ended.
  void settle() {
    await([](const core::Run& run) {
      const bool is_stopping_checks =
          run.cancelling && (run.verification.status == GateStatus::running || run.trying_base);
      return !run.branch_updating && !is_stopping_checks;
    });
  }

  void give(const Cue& cue) {
    switch (cue.kind) {
    case CueKind::start:
      return start_attempt(cue);
    case CueKind::step:
      return give_floor(cue);
    case CueKind::end:
      give_floor(cue);
      return compare_attempt(cue);
    case CueKind::checks:
      return end_checks(cue);
    case CueKind::base:
      return end_base_check(cue);
    case CueKind::search:
      return change([&](RunEdit& edit) { engine::store_search(edit, cue.data.get<core::Search>()); });
    default:
      settle();
      return change([&](RunEdit& edit) { repeat_decision(edit, cue); });
    }
  }

  const core::Attempt& original_of(const Cue& cue) const {
    return m_playback.recording().attempts.at({cue.task, cue.attempt}).record;
  }

  core::Task task_of(const Cue& cue) {
    return m_engine.store().read([&](store::Reader& reader) { return reader.task(m_id, cue.task).task; });
  }

  /// The replay holds an outside agent's claim itself.
  void claim(RunEdit& edit, core::Position position, const Cue& cue) const {
    const bool in_worktree = !original_of(cue).worktree.empty();

    core::claim_task(edit.state, position, {.in_worktree = in_worktree});
    edit.start_attempt(position);
    if (!in_worktree) {
      core::close_claim(edit.state, position, "");
    }
  }

  void start_attempt(const Cue& cue) {
    std::string tree;
    change([&](RunEdit& edit) {
      tree = edit.run.tree;
      const core::Position position = edit.state.tasks.position_of(cue.task);
      if (const core::Task& task = edit.state.tasks[position]; task.launched) {
        m_playback.free_agent = task.by_owner ? core::k_owner : task.agent;
      } else {
        claim(edit, position, cue);
      }
    });
    if (const core::Task task = task_of(cue);
        task.attempts != cue.attempt || task.status != core::TaskStatus::running) {
      std::string why;
      change([&](RunEdit& edit) { why = core::explain(edit.state, edit.state.tasks.position_of(cue.task)); });
      diverge(cue, "schedule", "it did not start when it did in the original", "it starts", why);
    } else if (tree != original_of(cue).start_tree) {
      diverge_in_tree(cue, "it starts from other files", original_of(cue).start_tree, tree);
    }
  }

  void give_floor(const Cue& cue) {
    if (const core::Task task = task_of(cue);
        task.attempts != cue.attempt || task.status != core::TaskStatus::running) {
      diverge(cue, "schedule", "it is not running, although it was in the original", "running", name_of(task.status));
      return;
    }
    m_playback.offer_floor(cue.task);
    m_playback.await_floor();
  }

  void diverge_in_tree(const Cue& cue, const std::string& reason, const std::string& expected,
                       const std::string& actual) {
    if (expected.empty() || actual.empty()) {
      diverge(cue, "tree", reason, expected, actual);
      return;
    }
    const engine::RunSite site(m_engine, m_engine.read_run(m_id));
    std::array<std::string, 2> sides = {"tree " + expected + "\n", "tree " + actual + "\n"};
    for (const std::string& line : split(site.shadow.patch(expected, actual, k_most_patch_bytes).first, '\n')) {
      if ((line[0] == '-' || line[0] == '+') && !line.starts_with("--- ") && !line.starts_with("+++ ")) {
        sides.at(line[0] == '+' ? 1 : 0) += line.substr(1) + "\n";
      }
    }
    diverge(cue, "tree", fmt::format("{}: {}", reason, join_some(core::paths_of(site.shadow.diff(expected, actual)))),
            sides[0], sides[1]);
  }

  void compare_attempt(const Cue& cue) {
    const core::Attempt& original = original_of(cue);
    const core::Attempt again =
        m_engine.store().read([&](store::Reader& reader) { return reader.attempt(m_id, cue.task, cue.attempt); });
    // What cancelled it may lie beyond the point at which the replay goes live.
    if (m_goes_live && original.status == core::AttemptStatus::cancelled) {
      return;
    }
    if (original.audit && again.audit && original.audit->tree != again.audit->tree) {
      diverge_in_tree(cue, "it left other files", original.audit->tree, again.audit->tree);
    } else if (original.audit && again.audit && original.turn_finished == again.turn_finished &&
               !have_same_outcomes(original.checks, again.checks)) {
      diverge(cue, "checks", "its checks came out otherwise", describe(original.checks), describe(again.checks));
    } else if (original.status != again.status || original.code != again.code) {
      diverge(cue, "status", "it ended otherwise", ending_of(original), ending_of(again));
    }
  }

  /// Lets the job that is waiting to run checks do so. Research checks its citations without asking.
  core::Run run_checks(const std::function<bool(const core::Run&)>& have_ended) {
    m_playback.offer_floor(engine::k_checks_floor);
    core::Run run = await(have_ended);
    m_playback.offer_floor("");
    return run;
  }

  void end_checks(const Cue& cue) {
    const core::Verification original = cue.data;
    if (original.status == GateStatus::pending) {
      return; // They were stopped, and these go on waiting.
    }
    core::Verification again = m_engine.read_run(m_id).verification;
    for (bool is_due = true; is_due && again.status == GateStatus::running && is_going();) {
      is_due = again.tree != original.tree; // The original dropped these, and began anew on a later tree.
      again = run_checks([&](const core::Run& run) {
                return run.verification.status != GateStatus::running || run.verification.number != again.number;
              }).verification;
    }
    if (again.tree == original.tree && again.status != GateStatus::running &&
        !have_same_outcomes(original.checks, again.checks)) {
      diverge(cue, "checks", "the run's checks came out otherwise", describe(original.checks), describe(again.checks));
    }
  }

  void end_base_check(const Cue& cue) {
    const core::Check original = cue.data;
    const auto find = [&](const core::Run& run) {
      const auto found = std::ranges::find(run.base_checks, original.command, &core::Check::command);
      return found == run.base_checks.end() ? std::vector<core::Check>() : std::vector{*found};
    };
    const auto again = find(run_checks([&](const core::Run& run) { return !run.trying_base || !find(run).empty(); }));
    if (!have_same_outcomes({original}, again)) {
      diverge(cue, "checks", "a check on the base commit came out otherwise", describe({original}), describe(again));
    }
  }

  const core::Approval& recorded_approval(const Cue& cue) const {
    const auto found = std::ranges::find(m_script.original.approvals, text_member(cue.data, "id"), &core::Approval::id);
    if (found == m_script.original.approvals.end()) {
      throw not_found("unknown_approval", "the recording lacks an approval that its events name");
    }
    return *found;
  }

  /// Only an agent's own request is made again here. The rules must raise the others themselves.
  void repeat_request(RunEdit& edit, const Cue& cue) {
    const core::Approval& original = recorded_approval(cue);
    if (!original.is_for_owner()) {
      engine::request_approval(edit, {.kind = original.kind,
                                      .task_id = original.task_id,
                                      .requested_skill = original.requested_skill,
                                      .scope = original.scope,
                                      .reason = original.reason,
                                      .risk = original.risk});
    } else if (const core::Budget& budget = edit.run.settings.budget;
               original.code == "run_budget" && budget.reached_by(edit.run.spent).empty()) {
      m_playback.time_spent_ms = budget.time_ms; // It was time that ran out.
    }
  }

  void repeat_approval(RunEdit& edit, const Cue& cue) {
    const core::Approval& original = recorded_approval(cue);
    if (original.status == ApprovalStatus::withdrawn) {
      return;
    }
    core::Approval asked = engine::find_approval(edit.transaction, m_id, original.id);
    if (asked.kind != original.kind || asked.task_id != original.task_id || asked.code != original.code) {
      diverge(cue, "decisions", original.id + " asks for something else", original.describe(), asked.describe());
      return;
    }
    if (!asked.is_pending()) {
      return; // By the run's own policy.
    }
    const bool approved = original.status == ApprovalStatus::approved;
    if (asked.plan != original.plan) { // The owner edited it.
      require_dependencies(original.cards, edit.state.tasks);
      std::tie(asked.plan, asked.cards, asked.subject, asked.reason, asked.detail) =
          std::tie(original.plan, original.cards, original.subject, original.reason, original.detail);
      edit.transaction.save_approval(asked);
    }
    engine::decide_approval(edit, original.id,
                            {approved, original.decided_by, original.decision_note, original.approved_scope,
                             original.expires_after_task, original.worker, original.budget, original.answers});
  }

  /// Those that follow from an attempt's result are already as they were.
  void repeat_finding(RunEdit& edit, const Cue& cue) const {
    core::Finding original = cue.data;
    const std::vector<core::Finding> known = edit.transaction.findings(m_id);
    const auto found = std::ranges::find(known, original.id, &core::Finding::id);
    if (found != known.end() && (found->status != original.status || found->reason != original.reason)) {
      engine::set_finding_status(edit, original.id, original.status, original.reason);
    } else if (found == known.end() ? original.source != "result" : found->tree != original.tree) {
      original.id.clear();
      engine::record_finding(edit, original, original.tree);
    }
  }

  /// A look at a pull request records its findings in one change. One by one, the first would start rework alone.
  void repeat_round(std::span<const Cue> findings) {
    settle();
    change([&](RunEdit& edit) {
      for (const Cue& cue : findings) {
        repeat_finding(edit, cue);
      }
    });
  }

  void repeat_act(RunEdit& edit, const engine::Act& act) {
    if (act.card) {
      require_dependencies({*act.card}, edit.state.tasks);
    }
    // A claim that was given up ends with its attempt's own cue.
    if (act.kind != engine::ActKind::give_back ||
        edit.state.tasks[edit.state.tasks.position_of(act.task)].status != core::TaskStatus::running) {
      engine::repeat(m_engine, edit, act);
    }
  }

  void repeat_decision(RunEdit& edit, const Cue& cue) {
    if (cue.kind == CueKind::act) {
      repeat_act(edit, cue.data);
    } else if (cue.kind == CueKind::message) {
      engine::add_turn(edit, cue.data.at("text"));
    } else if (cue.kind == CueKind::request) {
      repeat_request(edit, cue);
    } else if (cue.kind == CueKind::decision) {
      repeat_approval(edit, cue);
    } else if (cue.kind == CueKind::finding) {
      repeat_finding(edit, cue);
    } else if (cue.kind == CueKind::waiver) {
      core::waive_gate(edit.state, cue.data.at("gate"), cue.data.at("reason"), platform::timestamp());
      edit.emit("gate.waived", "", edit.run.waivers.back());
    } else {
      core::Steering steering = edit.transaction.steering(m_id, cue.task);
      steering.notes = cue.data.get<Strings>();
      edit.transaction.save_steering(m_id, cue.task, steering);
    }
  }

  engine::Engine& m_engine;
  const std::string m_id;
  const bool m_goes_live;
  const Script& m_script;
  engine::Playback& m_playback;
};

} // namespace

std::optional<core::Divergence> conduct(engine::Engine& engine, const core::Run& run, const Script& script,
                                        engine::Playback& playback) {
  return Conductor(engine, run, script, playback).conduct();
}

} // namespace agentd::replay
