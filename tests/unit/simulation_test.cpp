// Random graphs with random failures, reviews, cancels and retries, held to the scheduler's invariants.
#include "catch.hpp"
#include "fake_run.hpp"

#include <algorithm>
#include <random>

using namespace agentd;
using namespace agentd::core;

namespace {

class Simulation {
public:
  explicit Simulation(unsigned seed) : m_random(seed), m_run(random_cards(), random_settings()) {
    m_run.checks_pass = [this] { return below(5) > 0; };
    m_run.base_status = below(3) == 0 ? CheckStatus::failed : CheckStatus::passed;
    m_run.state.agents["fake"].slots = m_slots = 1 + below(6);
    m_run.on_launch = [this](const Task& task) {
      REQUIRE(dependencies_complete(task));
      REQUIRE(task.failures < task.max_attempts);
      m_run.script(task.id, {random_play(task)});
    };
  }

  RunStatus play() {
    for (int ticks = 0; run().status == RunStatus::running; ++ticks) {
      REQUIRE(ticks < 2000);
      if (below(15) == 0) {
        interfere();
      }
      m_run.tick();
      while (run().status == RunStatus::waiting) {
        answer_at_random();
      }
      INFO(m_run.timeline());
      check_running_tasks();
      check_waiting_tasks();
      check_summary();
    }
    return run().status;
  }

  void retry() { retry_run(m_run.state); }

private:
  int below(int limit) { return static_cast<int>(m_random() % limit); }
  const Run& run() const { return m_run.state.run; }
  const TaskGraph& graph() const { return m_run.state.tasks; }

  /// Scopes are plain folders, so that a prefix tells whether two overlap.
  static std::string folder_of(const Task& task) { return replace_all(task.allowed_paths.at(0), "**", ""); }
  static bool clash(const Task& left, const Task& right) {
    return left.role == Role::worker && right.role == Role::worker &&
           (folder_of(left).starts_with(folder_of(right)) || folder_of(right).starts_with(folder_of(left)));
  }

  std::vector<Card> random_cards() {
    const Strings scopes = {"a/**", "a/x/**", "a/y/**", "b/**", "c/**", "d/**", "**"};
    const std::array roles = {Role::explorer, Role::reviewer, Role::verifier};
    std::vector<Card> cards;
    for (int count = 1 + below(12), index = 0; index < count; ++index) {
      Strings dependencies;
      for (const Card& earlier : cards) {
        if (below(4) == 0) {
          dependencies.push_back(earlier.id);
        }
      }
      const std::string id = fmt::format("t{}", index);
      cards.push_back(below(3) > 0 ? worker(id, dependencies, scopes.at(below(7)))
                                   : card(roles.at(below(3)), id, dependencies));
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
    Play play = task.role != Role::reviewer ? Play() : below(3) == 0 ? objection("a/x/file") : approval();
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
    m_run.schedule();
  }

  /// The owner acts at a random moment, and may be refused.
  void interfere() {
    const Position position = below(static_cast<int>(graph().size()));
    const int choice = below(8);
    error_code_of([&] {
      if (choice == 0) {
        cancel_run(m_run.state);
      } else if (choice < 4) {
        cancel_task(m_run.state, position);
      } else {
        retry_task(m_run.state, position, "");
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
      const bool has_cause_to_wait =
          !dependencies_complete(task) || std::ssize(running) == std::min(run().settings.max_parallel, m_slots) ||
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
    REQUIRE(run().status != RunStatus::waiting);
    if (run().has_ended()) {
      REQUIRE(tasks_with(TaskStatus::running).empty());
      REQUIRE(tasks_with(TaskStatus::pending).empty());
    }
    if (run().has_ended() && run().status != RunStatus::cancelled) {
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
};

} // namespace

TEST_CASE("the scheduler keeps its invariants on random graphs", "[scheduler][property]") {
  constexpr unsigned k_seeds = 400;
  std::map<RunStatus, unsigned> endings;
  for (unsigned seed = 0; seed < k_seeds; ++seed) {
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
    CHECK(endings[status] > k_seeds / 50);
  }
}
