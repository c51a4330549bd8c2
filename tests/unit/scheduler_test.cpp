#include "catch.hpp"
#include "fake_run.hpp"

using namespace agentd;
using namespace agentd::core;

TEST_CASE("a task starts as soon as its own dependencies are complete", "[scheduler]") {
  FakeRun run({worker("a"), worker("slow", {"a"}), worker("quick", {"a"}), worker("next", {"quick"}),
               worker("last", {"slow", "next"})});
  run.script("slow", {{.ticks = 5}});
  run.tick();
  CHECK(explain(run.state, run.at("last")) == "last waits for its dependencies: slow (running), next (pending)");
  CHECK(run.run_to_end() == RunStatus::completed);
  CHECK(run.timeline() == "a@0 quick@1 slow@1 next@2 last@6");
  CHECK(run.state.run.counts.at("completed") == 5);
}

TEST_CASE("no more than max_parallel tasks run, and a free slot is filled at once", "[scheduler]") {
  FakeRun run({worker("a"), worker("b"), worker("c"), worker("d")}, {.max_parallel = 2});
  run.script("a", {{.ticks = 9}});
  run.schedule();
  CHECK(explain(run.state, run.at("c")) == "c waits for a free slot: max_parallel is 2");
  CHECK(run.run_to_end() == RunStatus::completed);
  CHECK(run.timeline() == "a@0 b@0 c@1 d@2");
}

TEST_CASE("Workers whose scopes overlap take turns, and hold up nobody else", "[scheduler]") {
  Card reader = card(Role::explorer, "reader");
  reader.allowed_paths = {"api/**"};
  FakeRun run({worker("api"), worker("routes", {}, "api/routes/*.js"), worker("web"), reader});
  run.script("api", {{.ticks = 3}});
  run.schedule();
  CHECK(explain(run.state, run.at("routes")) == "routes waits for api, whose scope overlaps its own");
  CHECK(run.run_to_end() == RunStatus::completed);
  CHECK(run.timeline() == "api@0 web@0 reader@0 routes@3");
}

TEST_CASE("the longest chain goes first", "[scheduler]") {
  FakeRun run({worker("x"), worker("y"), worker("a"), worker("b", {"a"}), worker("c", {"b"})}, {.max_parallel = 2});
  CHECK(run.run_to_end() == RunStatus::completed);
  CHECK(run.timeline() == "a@0 x@0 b@1 y@1 c@2");
}

TEST_CASE("a failed attempt is retried with its feedback until attempts run out", "[scheduler]") {
  FakeRun run({worker("a")}, {.max_attempts = 3});
  SECTION("the last one completes") {
    run.script("a", {failure("first"), failure("second")});
    CHECK(run.run_to_end() == RunStatus::completed);
    CHECK(run.feedback["a"] == Strings{"", "first", "second"});
  }
  SECTION("all fail") {
    run.script("a", {failure(), failure(), failure("third")});
    CHECK(run.run_to_end() == RunStatus::failed);
    CHECK(run.task("a").attempts == 3);
    CHECK(run.state.run.reason == "a failed: third");
  }
  SECTION("a failure that would only repeat is not retried") {
    run.script("a", {{.outcome = {.status = AttemptStatus::failed, .worth_retrying = false}}});
    CHECK(run.run_to_end() == RunStatus::failed);
    CHECK(run.task("a").attempts == 1);
  }
  SECTION("nor is a task that reports itself blocked") {
    run.script("a", {{.outcome = {.status = AttemptStatus::blocked}}});
    CHECK(run.run_to_end() == RunStatus::failed);
    CHECK(run.task("a").status == TaskStatus::blocked);
    CHECK(run.task("a").attempts == 1);
  }
}

TEST_CASE("a card's max_attempts beats the run's, and an interruption uses up none", "[scheduler]") {
  Card once = worker("a");
  once.max_attempts = 1;
  FakeRun run({once}, {.max_attempts = 5});
  run.script("a", {{.outcome = {.status = AttemptStatus::interrupted}}, failure()});
  CHECK(run.run_to_end() == RunStatus::failed);
  CHECK(run.timeline() == "a@0 a@1");
}

TEST_CASE("an attempt that times out counts as failed and frees its slot and scope", "[scheduler]") {
  FakeRun run({worker("hangs", {}, "**"), worker("b")}, {.max_parallel = 1, .max_attempts = 2, .timeout_ms = 10});
  run.script("hangs", {{.ticks = 1000}, {.ticks = 1000}});
  CHECK(run.run_to_end() == RunStatus::failed);
  CHECK(run.timeline() == "hangs@0 hangs@10 b@20");
  CHECK(run.task("hangs").reason == "timed out");
}

TEST_CASE("a failure blocks only its descendants, and a retry resumes from there", "[scheduler]") {
  FakeRun run({worker("a"), worker("b", {"a"}), worker("c", {"b"}), worker("x"), worker("y", {"x"})},
              {.max_attempts = 1});
  run.script("a", {failure()});
  REQUIRE(run.run_to_end() == RunStatus::failed);
  CHECK(run.timeline() == "a@0 x@0 y@1");
  CHECK(run.task("c").status == TaskStatus::blocked);
  CHECK(run.task("c").reason == "depends on a, which failed");

  SECTION("of the task, with the owner's note") {
    CHECK(error_code_of([&] { retry_task(run.state, run.at("b"), ""); }) == "dependency_stuck");
    retry_task(run.state, run.at("a"), "use tabs");
    CHECK(run.run_to_end() == RunStatus::completed);
    CHECK(run.feedback["a"].back() == "it broke\n\nThe owner adds: use tabs");
  }
  SECTION("of the run") {
    retry_run(run.state);
    CHECK(run.run_to_end() == RunStatus::completed);
    CHECK(error_code_of([&] { retry_run(run.state); }) == "nothing_to_retry");
  }
  CHECK(run.timeline() == "a@0 x@0 y@1 a@2 b@3 c@4");
}

TEST_CASE("a task added behind a failed one is blocked", "[scheduler]") {
  FakeRun run({worker("a")}, {.max_attempts = 1});
  run.script("a", {failure()});
  run.run_to_end();
  add_tasks(run.state, {worker("b", {"a"}), worker("c")});
  CHECK(run.run_to_end() == RunStatus::failed);
  CHECK(run.task("b").status == TaskStatus::blocked);
  CHECK(run.timeline() == "a@0 c@1");
}

TEST_CASE("retrying a completed task reruns each descendant once", "[scheduler]") {
  FakeRun run({worker("a"), worker("b", {"a"}), worker("c", {"a", "b"}), worker("x")});
  run.tick();
  CHECK(error_code_of([&] { retry_task(run.state, run.at("a"), ""); }) == "task_running");
  run.run_to_end();
  retry_task(run.state, run.at("a"), "");
  CHECK(run.run_to_end() == RunStatus::completed);
  CHECK(run.timeline() == "a@0 x@0 b@1 c@2 a@3 b@4 c@5");

  run.state.run.landing = Landing{.target = "main"};
  CHECK(error_code_of([&] { retry_task(run.state, run.at("a"), ""); }) == "run_landed");
}

TEST_CASE("cancelling", "[scheduler]") {
  FakeRun run({worker("a"), worker("b", {"a"}), worker("x")});
  run.schedule();
  SECTION("a run waits for its attempts, and keeps nothing that they achieve") {
    cancel_run(run.state);
    run.schedule();
    CHECK(run.state.run.status == RunStatus::running);
    CHECK(error_code_of([&] { retry_run(run.state); }) == "run_cancelling");
    CHECK(run.run_to_end() == RunStatus::cancelled);
    CHECK(run.state.run.counts.at("cancelled") == 3);
    CHECK(run.state.run.tree == "tree0");
    CHECK(error_code_of([&] { add_tasks(run.state, {worker("late")}); }) == "run_ended");
    retry_run(run.state);
    CHECK(run.run_to_end() == RunStatus::completed);
  }
  SECTION("a running task blocks its descendants only") {
    cancel_task(run.state, run.at("a"));
    CHECK(run.run_to_end() == RunStatus::failed);
    CHECK(run.task("b").reason == "depends on a, which is cancelled");
    CHECK(error_code_of([&] { cancel_task(run.state, run.at("x")); }) == "task_ended");
  }
  SECTION("a pending task keeps it from starting") {
    cancel_task(run.state, run.at("b"));
    CHECK(run.run_to_end() == RunStatus::failed);
    CHECK(run.timeline() == "a@0 x@0");
  }
}

TEST_CASE("an attached task is left to an outside agent", "[scheduler]") {
  Card attached = worker("outside");
  attached.agent.clear();
  FakeRun run({attached, worker("a")}, {.max_parallel = 1});
  CHECK(run.run_to_end() == RunStatus::waiting);
  CHECK(run.timeline() == "a@0");
}

TEST_CASE("an empty run never passes", "[scheduler]") {
  FakeRun run({}, {.verify = {"test"}});
  CHECK(run.run_to_end() == RunStatus::waiting);
  CHECK(run.state.run.verification.number == 0);
  CHECK_FALSE(run.gate(GateId::final_delivery).passed());
  CHECK(error_code_of([&] { waive_gate(run.state, GateId::final_delivery, "trust me", ""); }) == "empty_run");
}

TEST_CASE("a verdict lapses with its tree and is given again once no Worker can run", "[scheduler]") {
  FakeRun run({card(Role::reviewer, "review"), worker("a"), worker("b", {"a"})}, {.max_attempts = 1});
  run.tick();
  CHECK(run.task("review").status == TaskStatus::completed);
  CHECK(run.gate(GateId::review).status == GateStatus::pending);
  CHECK(run.run_to_end() == RunStatus::completed);
  CHECK(run.timeline() == "a@0 review@0 b@1 review@2");
  CHECK(run.task("review").tree == run.state.run.tree);
}

TEST_CASE("a serious finding sends back the Worker that owns its file", "[scheduler]") {
  const std::vector cards = {worker("api"), worker("web"), card(Role::reviewer, "review", {"api", "web"})};
  SECTION("and a review of the newer tree closes it") {
    FakeRun run(cards, {.verify = {"test"}});
    run.script("review", {objection("web/a.js"), approval()});
    CHECK(run.run_to_end() == RunStatus::completed);
    CHECK(run.timeline() == "api@0 web@0 review@1 web@2 review@3");
    CHECK(mentions(run.feedback["web"].back(), "F1 [P1] Off by one (web/a.js)"));
    CHECK(run.state.run.verification.number == 2);
  }
  SECTION("silence leaves it open, and after max_rounds the run fails") {
    FakeRun run(cards, {.max_rounds = 2});
    run.script("review", {objection("web/a.js")});
    CHECK(run.run_to_end() == RunStatus::failed);
    CHECK(run.task("web").attempts == 3);
    CHECK(run.state.run.reason == "review_complete: 1 P0 or P1 finding open: F1 (after 2 rounds of rework)");
  }
  SECTION("but not with max_attempts: 1") {
    FakeRun run(cards, {.max_attempts = 1});
    run.script("review", {objection("web/a.js")});
    CHECK(run.run_to_end() == RunStatus::failed);
    CHECK(run.timeline() == "api@0 web@0 review@1");
  }
  SECTION("and nobody if no Worker owns it") {
    FakeRun run(cards);
    run.script("review", {objection("docs/a.md")});
    REQUIRE(run.run_to_end() == RunStatus::waiting);
    CHECK(run.question() == "unowned_failure");
    run.answer(ApprovalStatus::denied);
    CHECK(run.run_to_end() == RunStatus::failed);
    CHECK(run.timeline() == "api@0 web@0 review@1");
  }
}

TEST_CASE("a failed run-level check", "[scheduler]") {
  const auto passing_second_time = [count = 0]() mutable { return ++count > 1; };
  SECTION("sends back the only Worker with the output") {
    FakeRun run({worker("a")}, {.verify = {"test"}});
    run.checks_pass = passing_second_time;
    CHECK(run.run_to_end() == RunStatus::completed);
    CHECK(mentions(run.feedback["a"].back(), "`test` exited with 1:\nexpected 4, got 5"));
  }
  SECTION("blames none of several, and a retry runs only the check again") {
    FakeRun run({worker("a"), worker("b")}, {.verify = {"test"}});
    run.checks_pass = passing_second_time;
    CHECK(run.run_to_end() == RunStatus::waiting);
    retry_run(run.state);
    CHECK(run.run_to_end() == RunStatus::completed);
    CHECK(run.timeline() == "a@0 b@0");
    CHECK(run.question().empty());
  }
  SECTION("sends back the one of several that the owner names") {
    FakeRun run({worker("a"), worker("b")}, {.verify = {"test"}});
    run.checks_pass = passing_second_time;
    REQUIRE(run.run_to_end() == RunStatus::waiting);
    run.answer(ApprovalStatus::approved, "b");
    CHECK(run.run_to_end() == RunStatus::completed);
    CHECK(run.timeline() == "a@0 b@0 b@2");
  }
  SECTION("that fails on the base too starts nothing until it is approved, and asks only once") {
    FakeRun run({worker("a")}, {.verify = {"test"}});
    run.checks_pass = [] { return false; };
    run.base_status = CheckStatus::failed;
    REQUIRE(run.run_to_end() == RunStatus::waiting);
    CHECK(run.question() == "fails_on_base");
    CHECK(run.timeline() == "a@0");
    run.answer(ApprovalStatus::approved, "a");
    CHECK(run.run_to_end() == RunStatus::failed);
    CHECK(run.task("a").attempts == 4);
  }
}

TEST_CASE("a waiver passes one gate for one tree", "[scheduler]") {
  FakeRun run({worker("a"), worker("b")}, {.verify = {"test"}, .max_attempts = 1});
  run.checks_pass = [] { return false; };
  REQUIRE(run.run_to_end() == RunStatus::failed);
  CHECK(error_code_of([&] { waive_gate(run.state, GateId::workers, "why not", ""); }) == "gate_passed");

  waive_gate(run.state, GateId::verify, "flaky", "");
  CHECK(run.run_to_end() == RunStatus::completed);
  CHECK(run.gate(GateId::verify).waived);
  CHECK(run.gate(GateId::verify).basis == Basis::reported);
  CHECK(run.state.run.waivers.at(0).overrides == "`test` exited with 1");

  retry_task(run.state, run.at("a"), "");
  CHECK(run.run_to_end() == RunStatus::failed);
  CHECK_FALSE(run.gate(GateId::verify).waived);
}
