// Random plans under a Leader, with random returns, failures, rework, cancels and retries.
#include "catch.hpp"
#include "fake_run.hpp"

#include <algorithm>
#include <random>

using namespace agentd;
using namespace agentd::core;

namespace {

class LedRun {
public:
  explicit LedRun(unsigned seed) : m_random(seed), m_run(random_cards(), {.verify = {"test"}, .max_parallel = 3}) {
    m_run.checks_pass = [this] { return below(4) > 0; };
    m_run.on_launch = [this](const Task& task) { launch(task); };
  }

  RunStatus play() {
    for (int ticks = 0; !m_run.state.run.has_ended(); ++ticks) {
      INFO(m_run.timeline());
      REQUIRE(ticks < 2000);
      if (const Position position = below(static_cast<int>(tasks().size())); below(20) == 0) {
        error_code_of(
            [&] { below(3) == 0 ? cancel_task(m_run.state, position) : retry_task(m_run.state, position, ""); });
      }
      m_run.tick();
      if (!m_run.question().empty()) {
        m_run.answer(ApprovalStatus::approved, "t0");
      }
    }
    return m_run.state.run.status;
  }

  /// Every Worker's last attempt was reviewed, and the answer came after all.
  void check_completed() const {
    for (const auto& [id, launched] : m_last_launch) {
      INFO(id << " in " << m_run.timeline());
      REQUIRE(m_run.task(id).status == TaskStatus::completed);
      REQUIRE(launched <= m_last_launch.at(k_final_answer));
      REQUIRE((m_run.task(id).role != Role::worker || launched < m_last_launch.at(id + k_review_suffix)));
    }
  }

private:
  int below(int limit) { return static_cast<int>(m_random() % limit); }
  const TaskGraph& tasks() const { return m_run.state.tasks; }

  std::vector<Card> random_cards() {
    std::vector<Card> cards;
    for (int count = 1 + below(6), index = 0; index < count; ++index) {
      const Strings after = index > 0 && below(2) == 0 ? Strings{fmt::format("t{}", below(index))} : Strings();
      const std::string id = fmt::format("t{}", index);
      cards.push_back(index == 0 || below(4) > 0 ? worker(id, after) : card(Role::reviewer, id, after));
    }
    add_leader_cards(cards, "fake", "");
    return cards;
  }

  void launch(const Task& task) {
    m_last_launch[task.id] = ++m_launches;
    for (const std::string& id : task.reviews.empty() ? task.dependencies : Strings()) {
      const auto review = review_of(tasks(), m_run.at(id));
      REQUIRE((!review || tasks()[*review].status == TaskStatus::completed));
    }
    if (task.id == k_final_answer) {
      REQUIRE(m_run.state.run.verification.status == GateStatus::passed);
      REQUIRE(m_run.state.run.verification.tree == m_run.state.run.tree);
      REQUIRE(m_run.state.serious_findings.empty());
    }
    Play next = task.role != Role::reviewer ? Play() : below(3) == 0 ? objection("t0/file") : approval();
    next.returns =
        !task.reviews.empty() && below(3) == 0 && may_return(m_run.state.run, task, m_run.task(task.reviews));
    next.ticks = 1 + below(3);
    m_run.script(task.id, {below(8) == 0 ? failure() : next});
  }

  std::mt19937 m_random;
  FakeRun m_run;
  std::map<std::string, int> m_last_launch;
  int m_launches = 0;
};

} // namespace

TEST_CASE("nothing builds on, or answers for, a deliverable that was not accepted", "[leading][property]") {
  std::map<RunStatus, int> endings;
  for (unsigned seed = 0; seed < 300; ++seed) {
    INFO("seed " << seed);
    LedRun run(seed);
    const RunStatus status = run.play();
    ++endings[status];
    if (status == RunStatus::completed) {
      run.check_completed();
    }
  }
  CHECK(endings[RunStatus::completed] > 100);
  CHECK(endings[RunStatus::failed] > 10);
}
