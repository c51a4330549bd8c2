#pragma once

#include "agentd/core/leading.hpp"
#include "agentd/core/questions.hpp"
#include "agentd/core/scheduler.hpp"

namespace agentd::core {

inline Card card(Role role, const std::string& id, Strings dependencies = {}) {
  return {.id = id, .role = role, .agent = "fake", .dependencies = std::move(dependencies)};
}

/// By default its scope is the folder named after it.
inline Card worker(const std::string& id, Strings dependencies = {}, const std::string& scope = "") {
  Card made = card(Role::worker, id, std::move(dependencies));
  made.allowed_paths = {scope.empty() ? id + "/**" : scope};
  return made;
}

/// What a fake agent does in one attempt.
struct Play {
  int ticks = 1;
  Outcome outcome;
  std::optional<std::vector<Finding>> leaves_open; ///< A Reviewer's verdict replaces the open findings.
  bool returns = false;                            ///< A Leader's verdict.
};

inline Play failure(const std::string& reason = "it broke") {
  return {.outcome = {.status = AttemptStatus::failed, .reason = reason, .feedback = reason}};
}

/// Stands in for the engine: carries out the scheduler's decisions with fake agents, on a clock that counts ticks.
class FakeRun {
public:
  explicit FakeRun(const std::vector<Card>& cards, const RunSettings& settings = {}) {
    state.run.id = "r1";
    state.run.settings = settings;
    state.run.tree = state.run.base_tree = "tree0";
    add_tasks(state, cards);
  }

  /// Lets the next attempts of a task go as given. Any after those complete in one tick.
  void script(const std::string& id, std::deque<Play> plays) { m_scripts[id] = std::move(plays); }

  /// Starts whatever the scheduler decides to, and lets no time pass.
  void schedule() {
    for (bool again = true; again;) {
      const Decisions decisions = advance(state);
      for (const Position position : decisions.launch) {
        launch(position);
      }
      if (decisions.verify) {
        m_checks_end_at = m_now + start_checks();
      }
      if (!decisions.try_on_base.empty()) {
        state.run.base_checks.push_back({decisions.try_on_base, base_status, "exited with 1"});
        state.run.trying_base = false;
      }
      if (decisions.ask) {
        Approval question = *decisions.ask;
        question.id = fmt::format("A{}", ++m_questions);
        note_approval(state, question);
      }
      again = decisions.update_branch || decisions.ask || !decisions.try_on_base.empty();
      state.run.branch_updating = false;
    }
    on_scheduled();
  }

  void tick() {
    schedule();
    ++m_now;
    if (m_checks_end_at == m_now) {
      finish_checks();
    }
    for (const auto& [position, job] : std::map(m_jobs)) {
      if (job.ends_at <= m_now || state.tasks[position].phase == Phase::cancelling) {
        m_jobs.erase(position);
        finish(position, job.play);
      }
    }
    schedule();
  }

  /// The limit only keeps a broken scheduler from hanging the test: the status then stays `running`.
  RunStatus run_to_end() {
    for (schedule(); state.run.status == RunStatus::running && m_now < 10'000;) {
      tick();
    }
    return state.run.status;
  }

  /// The code of the question that waits, or "".
  std::string question() const {
    const auto found = std::ranges::find_if(state.approvals, &Approval::is_pending);
    return found == state.approvals.end() ? "" : found->code;
  }

  void answer(ApprovalStatus status, const std::string& worker = "") {
    Approval decided = *std::ranges::find_if(state.approvals, &Approval::is_pending);
    decided.status = status;
    decided.worker = worker;
    note_approval(state, decided);
  }

  Position at(const std::string& id) const { return state.tasks.position_of(id); }
  const Task& task(const std::string& id) const { return state.tasks[at(id)]; }
  const Gate& gate(GateId id) const { return state.run.gates[id]; }

  /// Each launch with its tick: "a@0 b@0 c@1".
  std::string timeline() const { return join(m_launches, " "); }

  RunState state;
  CheckStatus base_status = CheckStatus::passed;
  std::map<std::string, Strings> feedback; ///< What each attempt of a task was told.
  std::function<void()> on_scheduled = [] {};
  std::function<void(const Task&)> on_launch = [](const Task&) {};
  std::function<void(const Task&, AttemptStatus)> on_finish = [](const Task&, AttemptStatus) {};
  std::function<int()> start_checks = [] { return 1; }; ///< Returns the ticks that they take.
  std::function<bool()> checks_pass = [] { return true; };

private:
  struct Job {
    int ends_at = 0;
    Play play;
  };

  void launch(Position position) {
    const Task& started = state.tasks[position];
    on_launch(started);
    m_launches.push_back(fmt::format("{}@{}", started.id, m_now));
    feedback[started.id].push_back(started.feedback);
    Play play;
    if (auto& plays = m_scripts[started.id]; !plays.empty()) {
      play = plays.front();
      plays.pop_front();
    }
    if (const auto limit = static_cast<int>(state.run.settings.timeout_ms); play.ticks > limit) {
      play = failure("timed out");
      play.ticks = limit;
    }
    play.outcome.tree = state.run.tree;
    m_jobs[position] = {m_now + play.ticks, play};
  }

  void finish(Position position, const Play& play) {
    const AttemptStatus status = finish_attempt(state, position, play.outcome);
    on_finish(state.tasks[position], status);
    if (status != AttemptStatus::completed) {
      return;
    }
    if (state.tasks[position].role == Role::worker) {
      ++m_merges;
      move_tip(state, fmt::format("commit{}", m_merges), fmt::format("tree{}", m_merges));
    }
    state.serious_findings = play.leaves_open.value_or(state.serious_findings);
    if (play.returns) {
      return_deliverable(state, position, "thin");
    }
  }

  void finish_checks() {
    const bool passed = checks_pass();
    state.run.verification.status = passed ? GateStatus::passed : GateStatus::failed;
    state.run.verification.checks = {{.command = state.run.settings.verify.front(),
                                      .status = passed ? CheckStatus::passed : CheckStatus::failed,
                                      .reason = passed ? "" : "exited with 1",
                                      .output = passed ? "" : "expected 4, got 5"}};
  }

  std::map<std::string, std::deque<Play>> m_scripts;
  std::map<Position, Job> m_jobs;
  Strings m_launches;
  int m_now = 0;
  int m_merges = 0;
  int m_questions = 0;
  int m_checks_end_at = 0;
};

/// A review that leaves one P1 finding open.
inline Play objection(const std::string& file) {
  return {.leaves_open =
              std::vector<Finding>{{.id = "F1", .severity = Severity::p1, .title = "Off by one", .file = file}}};
}

/// A review that closes every finding.
inline Play approval() {
  return {.leaves_open = std::vector<Finding>()};
}

} // namespace agentd::core
