#include "agentd/pulls/sync.hpp"

#include "agentd/engine/findings.hpp"
#include "agentd/pulls/feedback.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::pulls {
namespace {

/// One pull request's part in a step.
struct Step {
  Pull pull;
  github::PullRequest present;
  Feedback feedback;
};

void dismiss_all(Step& step, const std::vector<core::Finding>& known) {
  for (core::Finding finding : known) {
    if (finding.status == core::FindingStatus::open && step.pull.findings.contains(finding.source)) {
      finding.status = core::FindingStatus::dismissed;
      finding.reason = "the pull request was merged";
      step.feedback.closed.push_back(std::move(finding));
    }
  }
}

Step look_at(const Outlet& outlet, const Pull& stored, const std::vector<core::Finding>& known) {
  Step step{stored, github::pull_request(outlet.client(stored.to.repo), stored.number)};
  Pull& pull = step.pull;
  if (step.present.state != "open") {
    note_ending(pull, step.present);
    step.feedback = {.state = pull.state, .reason = pull.reason};
    if (pull.state == State::merged) {
      dismiss_all(step, known);
    }
    return step;
  }
  try {
    if (outlet.is_deliverable() && outlet.push(pull)) {
      step.feedback.reason = pull.reason;
    } else if (step.present.head_commit != pull.commit) {
      outlet.require_unmoved(pull);
      step.feedback.reason = "waiting for GitHub to show " + pull.commit.substr(0, 10);
    } else {
      step.feedback = gather_feedback(outlet, pull, known);
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::conflict) {
      throw;
    }
    step.feedback = {.state = State::failed, .reason = error.what()};
    step.present.body.clear(); // It is no longer agentd's to describe.
  }
  return step;
}

/// A retry can give files to a Worker that had none, and so has no pull request. The others are not the whole run then.
void note_unpublished_workers(const Outlet& outlet, const std::vector<Pull>& stored, Step& step) {
  if (step.pull.task.empty() || step.feedback.state != State::green || !outlet.is_deliverable()) {
    return;
  }
  for (const auto& entry : outlet.sole_authors()) {
    if (std::ranges::count(stored, entry.second, &Pull::task) == 0) {
      step.feedback.state = State::waiting;
      step.feedback.reason = fmt::format("the checks pass, but {} now has changes too; `agentd pr {}` opens its pull "
                                         "request",
                                         entry.second, outlet.run().id);
    }
  }
}

std::string headlines(const std::vector<core::Finding>& findings) {
  Strings titles;
  std::ranges::transform(findings, std::back_inserter(titles), &core::Finding::title);
  return join_some(titles, 3);
}

/// What is not raised now is not marked as handled either, so a later step finds it again.
void raise(engine::RunEdit& edit, Step& step, int max_rounds) {
  Pull& pull = step.pull;
  const std::string what = headlines(step.feedback.raised);
  if (edit.run.landing) {
    pull.state = State::failed;
    pull.reason = fmt::format("{}, but {} has been landed, so it cannot be reworked", what, edit.run.id);
  } else if (pull.rounds >= max_rounds) {
    pull.state = State::failed;
    pull.reason =
        fmt::format("{}, after {} of rework; a higher --max-rounds goes on", what, count_of(pull.rounds, "round"));
  } else {
    for (const core::Finding& finding : step.feedback.raised) {
      pull.findings[finding.source] = engine::record_finding(edit, finding, pull.tree).id;
    }
    pull.state = State::reworking;
    pull.reason = fmt::format("round {} of {}: {}", ++pull.rounds, max_rounds, what);
  }
}

void take_feedback(engine::RunEdit& edit, Step& step, bool may_raise, int max_rounds) {
  step.pull.state = step.feedback.state;
  step.pull.reason = step.feedback.reason;
  for (const core::Finding& finding : step.feedback.closed) {
    if (edit.transaction.finding(edit.run.id, finding.id).status == core::FindingStatus::open) {
      engine::set_finding_status(edit, finding.id, finding.status, finding.reason);
    }
  }
  for (const std::string& author : step.feedback.strangers) {
    edit.emit("pull_request.comment_ignored", step.pull.task, {{"url", step.pull.url}, {"author", author}});
  }
  if (!step.feedback.raised.empty() && may_raise) {
    raise(edit, step, max_rounds);
  }
}

/// A run that cannot deliver says more about what comes next than GitHub does.
void defer_to_run(Step& step, const core::Run& run, bool was_deliverable, bool is_deliverable) {
  Pull& pull = step.pull;
  const bool awaits_review = pull.state == State::waiting || pull.state == State::reworking;
  if (pull.is_over() || (was_deliverable && pull.state == State::failed && run.status != core::RunStatus::failed)) {
    return;
  }
  if (run.status == core::RunStatus::running) {
    pull.reason = pull.state == State::reworking ? pull.reason : run.id + " is running";
    pull.state = State::reworking;
  } else if (!is_deliverable || (run.status == core::RunStatus::failed && awaits_review)) {
    const std::string raised = pull.state == State::reworking && run.has_ended() ? pull.reason + ", but " : "";
    pull.state = run.has_ended() ? State::failed : State::waiting;
    pull.reason = fmt::format("{}{} is {}: {}", raised, run.id, name_of(run.status), run.reason);
  } else if (!was_deliverable) {
    pull.state = State::checking;
    pull.reason = run.id + " can deliver again";
  }
}

} // namespace

void sync(engine::Engine& engine, const std::string& run_id, std::optional<int> max_rounds,
          const platform::Environment& environment, const std::stop_token& stop) {
  const Outlet outlet(engine, run_id, environment, stop);
  const core::Run& run = outlet.run();
  const auto stored = engine.store().read([&](store::Reader& reader) { return pulls_of(reader, run.id); });
  if (stored.empty() || std::ranges::count(stored, 0, &Pull::number) > 0) {
    throw not_found("no_pull_request",
                    fmt::format("{0} has a pull request yet to be opened; use `agentd pr {0}`", run.id));
  }
  const auto known = engine.store().read([&](store::Reader& reader) { return reader.findings(run.id); });
  std::vector<Step> steps;
  steps.reserve(stored.size());
  for (const Pull& pull : stored) {
    steps.push_back(look_at(outlet, pull, known));
    note_unpublished_workers(outlet, stored, steps.back());
  }

  // Findings are stored with the note that they are handled, so a crash neither repeats nor loses one.
  engine.store().write([&](store::Transaction& transaction) {
    const bool may_raise = outlet.is_deliverable() && transaction.run(run.id).tip == run.tip;
    const core::Run after = engine.change_run(transaction, run.id, [&](engine::RunEdit& edit) {
      for (Step& step : steps) {
        take_feedback(edit, step, may_raise, max_rounds.value_or(run.settings.max_rounds));
        save(transaction, run.id, step.pull);
      }
    });
    const bool deliverable = is_deliverable(transaction, run.id);
    for (std::size_t at = 0; at < steps.size(); ++at) {
      defer_to_run(steps[at], after, may_raise, deliverable);
      const Pull& pull = steps[at].pull;
      save(transaction, run.id, pull, view_of(pull) == view_of(stored[at]) ? "" : "pull_request.updated");
    }
  });
  for (Step& step : steps) {
    if (outlet.is_deliverable() && !step.pull.is_over() && step.pull.state != State::reworking) {
      outlet.redescribe(step.pull, step.present);
    }
  }
}

} // namespace agentd::pulls
