// Random graphs, scopes, failures and acts of the owner, held to the scheduler's invariants. The main ones are judged
// by what the fake agents did, not by the scheduler's own records.
#include "agentd/platform/environment.hpp"
#include "catch.hpp"
#include "fake_run.hpp"

#include <algorithm>
#include <random>

using namespace agentd;
using namespace agentd::core;

namespace {

/// Patterns with the files that they cover, so that overlaps are known without agentd's own matcher. Two patterns
/// that overlap at all share one of these files.
const std::map<std::string, Strings>& files_by_pattern() {
  static const std::map<std::string, Strings> files = {
      {"a/**", {"a/x/f.c", "a/x/f.md", "a/y/f.c", "a/y/f.md"}},
      {"a/x/**", {"a/x/f.c", "a/x/f.md"}},
      {"a/y/", {"a/y/f.c", "a/y/f.md"}},
      {"a/x/f.c", {"a/x/f.c"}},
      {"a/*/*.md", {"a/x/f.md", "a/y/f.md"}},
      {"b/**", {"b/f.c", "b/f.md"}},
      {"{b,c}/*.c", {"b/f.c", "c/f.c"}},
      {"c/f.m?", {"c/f.md"}},
      {"d", {"d"}},
      {"**", {"a/x/f.c", "a/x/f.md", "a/y/f.c", "a/y/f.md", "b/f.c", "b/f.md", "c/f.c", "c/f.md", "d"}}};
  return files;
}

Strings files_of(const Task& task) {
  Strings files;
  for (const std::string& pattern : task.role == Role::worker ? task.allowed_paths : Strings()) {
    append_new(files, files_by_pattern().at(pattern));
  }
  return files;
}

bool clash(const Task& left, const Task& right) {
  const Strings theirs = files_of(right);
  return std::ranges::any_of(files_of(left), [&](const std::string& file) { return contains(theirs, file); });
}

class Simulation {
public:
  explicit Simulation(unsigned seed) : m_random(seed), m_run(random_cards(), random_settings()) {
    m_run.base_status = below(3) == 0 ? CheckStatus::failed : CheckStatus::passed;
    m_run.state.agents["fake"].slots = m_slots = 1 + below(6);
    m_run.on_launch = [this](const Task& task) {
      check_launch(task);
      m_attempts[task.id] = {run().tree};
      m_run.script(task.id, {random_play(task)});
    };
    m_run.on_finish = [this](const Task& task, AttemptStatus status) {
      m_attempts.at(task.id).passed = status == AttemptStatus::completed;
    };
    m_run.start_checks = [this] {
      m_checks = {run().tree};
      return 1 + below(6);
    };
    m_run.checks_pass = [this] { return m_checks.passed = below(5) > 0; };
    m_run.on_scheduled = [this] {
      INFO(m_run.timeline());
      check_running_tasks();
      check_gates();
    };
  }

  /// The owner acts only at first, or a cancel would sooner or later end a run that never ends by itself.
  RunStatus play() {
    constexpr int k_steps_with_owner = 60;
    constexpr int k_most_steps = 2000;
    for (int steps = 0; !run().has_ended(); ++steps) {
      REQUIRE(steps < k_most_steps);
      if (run().paused && below(3) == 0) {
        set_paused(m_run.state, false);
      } else if (steps < k_steps_with_owner && below(8) == 0) {
        interfere();
      } else if (run().status == RunStatus::waiting && !run().paused) {
        answer_at_random();
      }
      m_run.tick();
      INFO(m_run.timeline());
      check_waiting_tasks();
      check_summary();
    }
    return run().status;
  }

  void retry() { retry_run(m_run.state); }

private:
  /// An attempt, or a round of the run's checks.
  struct Work {
    std::string tree; ///< That it started on.
    bool passed = false;
  };

  int below(int limit) { return static_cast<int>(m_random() % limit); }
  const Run& run() const { return m_run.state.run; }
  const TaskGraph& graph() const { return m_run.state.tasks; }

  std::string random_pattern() {
    return std::next(files_by_pattern().begin(), below(static_cast<int>(files_by_pattern().size())))->first;
  }

  Card random_card(int index) {
    Strings dependencies;
    for (int earlier = 0; earlier < index; ++earlier) {
      if (below(4) == 0) {
        dependencies.push_back(fmt::format("t{}", earlier));
      }
    }
    const std::array roles = {Role::explorer, Role::reviewer, Role::verifier};
    Card made = card(below(3) > 0 ? Role::worker : roles.at(below(3)), fmt::format("t{}", index), dependencies);
    for (int patterns = made.role == Role::worker ? 1 + below(2) : 0; patterns > 0; --patterns) {
      append_new(made.allowed_paths, {random_pattern()});
    }
    return made;
  }

  std::vector<Card> random_cards() {
    std::vector<Card> cards;
    for (int count = 1 + below(12), index = 0; index < count; ++index) {
      cards.push_back(random_card(index));
    }
    std::ranges::rotate(cards, cards.begin() + below(static_cast<int>(cards.size())));
    return cards;
  }

  RunSettings random_settings() {
    return {.verify = Strings(below(2), "test"),
            .max_parallel = 1 + below(4),
            .max_attempts = 1 + below(3),
            .max_rounds = below(3)};
  }

  Play random_play(const Task& task) {
    Play play = task.role != Role::reviewer ? Play() : below(3) == 0 ? objection("a/x/f.c") : approval();
    if (below(6) == 0) {
      const std::array endings = {AttemptStatus::failed, AttemptStatus::failed, AttemptStatus::blocked,
                                  AttemptStatus::interrupted};
      play.outcome.status = endings.at(below(4));
      play.outcome.violated = play.outcome.status == AttemptStatus::failed && below(2) == 0;
    }
    play.ticks = 1 + below(4);
    return play;
  }

  void answer_at_random() {
    const auto question = std::ranges::find_if(m_run.state.approvals, &Approval::is_pending);
    REQUIRE(question != m_run.state.approvals.end());
    m_run.answer(below(2) == 0 ? ApprovalStatus::approved : ApprovalStatus::denied,
                 question->choices.empty() ? "" : question->choices.back());
  }

  /// The owner acts at a random moment, and may be refused.
  void interfere() {
    const Position position = below(static_cast<int>(graph().size()));
    const int choice = below(16);
    error_code_of([&] {
      if (choice == 0) {
        cancel_run(m_run.state);
      } else if (choice < 3) {
        cancel_task(m_run.state, position);
      } else if (choice < 7) {
        retry_task(m_run.state, position, "");
      } else if (choice < 8) {
        set_paused(m_run.state, true);
      } else if (choice < 10) {
        add_tasks(m_run.state, {random_card(static_cast<int>(graph().size()))});
      } else if (choice < 14) {
        widen_scope(m_run.state, position, Strings(graph()[position].role == Role::worker ? 1 : 0, random_pattern()));
      } else {
        const GateId gate = choice == 14 ? GateId::review : GateId::verify;
        waive_gate(m_run.state, gate, "good enough", "now");
        m_waivers.emplace(gate, run().tree);
      }
    });
  }

  std::vector<Task> tasks_with(TaskStatus status) const {
    std::vector<Task> found;
    for (Position position = 0; position < graph().size(); ++position) {
      if (graph()[position].status == status) {
        found.push_back(graph()[position]);
      }
    }
    return found;
  }

  bool dependencies_complete(const Task& task) const {
    return std::ranges::all_of(task.dependencies,
                               [&](const std::string& id) { return m_run.task(id).status == TaskStatus::completed; });
  }

  bool has_stuck_dependency(const Task& task) const {
    return std::ranges::any_of(task.dependencies, [&](const std::string& id) { return m_run.task(id).is_stuck(); });
  }

  void check_launch(const Task& task) const {
    INFO(m_run.timeline() << " then " << task.id);
    for (const std::string& id : task.dependencies) {
      REQUIRE((m_attempts.contains(id) && m_attempts.at(id).passed));
    }
    REQUIRE(dependencies_complete(task));
    REQUIRE(task.failures < task.max_attempts);
    REQUIRE_FALSE(run().paused);
  }

  bool passed_on_present_tree(const Work& work) const { return work.passed && work.tree == run().tree; }

  bool all_passed_on_present_tree(Role role) const {
    for (Position position = 0; position < graph().size(); ++position) {
      const std::string& id = graph()[position].id;
      if (graph()[position].role == role && !(m_attempts.contains(id) && passed_on_present_tree(m_attempts.at(id)))) {
        return false;
      }
    }
    return true;
  }

  void check_gates() const {
    const bool is_reviewed = m_waivers.contains({GateId::review, run().tree}) ||
                             (all_passed_on_present_tree(Role::reviewer) && m_run.state.serious_findings.empty());
    const bool is_verified = m_waivers.contains({GateId::verify, run().tree}) ||
                             (all_passed_on_present_tree(Role::verifier) &&
                              (run().settings.verify.empty() || passed_on_present_tree(m_checks)));
    REQUIRE((is_reviewed || !m_run.gate(GateId::review).passed()));
    REQUIRE((is_verified || !m_run.gate(GateId::verify).passed()));
    REQUIRE(((is_reviewed && is_verified) || !m_run.gate(GateId::final_delivery).passed()));
  }

  void check_running_tasks() const {
    const auto running = tasks_with(TaskStatus::running);
    REQUIRE(std::ssize(running) <= std::min(run().settings.max_parallel, m_slots));
    for (const Task& task : running) {
      REQUIRE(
          std::ranges::none_of(running, [&](const Task& other) { return other.id != task.id && clash(task, other); }));
    }
  }

  void check_waiting_tasks() const {
    const auto running = tasks_with(TaskStatus::running);
    for (const Task& task : tasks_with(TaskStatus::pending)) {
      INFO(task.id);
      // A waiver can end a run whose Reviewer or Verifier has not had its turn.
      const bool has_cause_to_wait =
          run().paused || run().has_ended() || !dependencies_complete(task) ||
          std::ssize(running) == std::min(run().settings.max_parallel, m_slots) ||
          std::ranges::any_of(running, [&](const Task& other) { return clash(task, other); });
      REQUIRE(has_cause_to_wait);
      REQUIRE_FALSE(has_stuck_dependency(task));
    }
    for (const Task& task : tasks_with(TaskStatus::blocked)) {
      INFO(task.id);
      REQUIRE((task.phase != Phase::dependency || has_stuck_dependency(task)));
    }
  }

  void check_summary() const {
    for (const TaskStatus status : {TaskStatus::pending, TaskStatus::running, TaskStatus::completed,
                                    TaskStatus::blocked, TaskStatus::failed, TaskStatus::cancelled}) {
      REQUIRE(run().counts.at(name_of(status)) == std::ssize(tasks_with(status)));
    }
    REQUIRE(run().rounds <= run().settings.max_rounds);
    if (run().has_ended()) {
      REQUIRE(tasks_with(TaskStatus::running).empty());
    }
    if (run().has_ended() && run().status != RunStatus::cancelled &&
        std::ranges::none_of(run().gates.in_order, &Gate::waived)) {
      REQUIRE(tasks_with(TaskStatus::pending).empty());
      REQUIRE((run().status == RunStatus::completed) == has_all_evidence());
    }
  }

  bool has_all_evidence() const {
    const auto completed = tasks_with(TaskStatus::completed);
    const Verification& checks = run().verification;
    return completed.size() == graph().size() && m_run.state.serious_findings.empty() &&
           std::ranges::all_of(completed,
                               [&](const Task& task) { return !task.judges_tree() || task.tree == run().tree; }) &&
           (run().settings.verify.empty() || (checks.tree == run().tree && checks.status == GateStatus::passed));
  }

  std::mt19937 m_random;
  FakeRun m_run;
  int m_slots = 0;
  std::map<std::string, Work> m_attempts; ///< The last of each task.
  Work m_checks;
  std::set<std::pair<GateId, std::string>> m_waivers; ///< Each with its tree.
};

} // namespace

TEST_CASE("the scheduler keeps its invariants on random graphs", "[scheduler][property]") {
  const std::string wanted = platform::Environment::current().get("AGENTD_SIMULATIONS");
  const unsigned seeds = wanted.empty() ? 400 : std::stoi(wanted);
  std::map<RunStatus, unsigned> endings;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    INFO("seed " << seed);
    Simulation simulation(seed);
    const RunStatus ending = simulation.play();
    ++endings[ending];
    if (ending != RunStatus::completed) {
      simulation.retry();
      simulation.play();
    }
  }
  for (const RunStatus status : {RunStatus::completed, RunStatus::failed, RunStatus::cancelled}) {
    CHECK(endings[status] > seeds / 50);
  }
}
