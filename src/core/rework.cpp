#include "agentd/core/rework.hpp"

#include "agentd/core/questions.hpp"
#include "agentd/core/scope.hpp"
#include "agentd/core/task_moves.hpp"

#include <algorithm>

namespace agentd::core {
namespace {

std::vector<Position> workers_of(const TaskGraph& tasks) {
  return select(tasks, [](const Task& task) { return task.role == Role::worker; });
}

std::optional<Position> owner_of(const Finding& finding, const TaskGraph& tasks, const std::vector<Position>& workers) {
  const auto named = std::ranges::find_if(workers, [&](Position worker) { return tasks[worker].id == finding.worker; });
  if (named != workers.end()) {
    return *named;
  }
  if (finding.file.empty()) {
    return workers.size() == 1 ? std::optional(workers.front()) : std::nullopt;
  }
  const auto covering = std::ranges::find_if(
      workers, [&](Position worker) { return PathSet(tasks[worker].allowed_paths).contains(finding.file); });
  return covering == workers.end() ? std::nullopt : std::optional(*covering);
}

bool can_rework(const Run& run, const Task& worker) {
  // In a shared checkout, the main agent sends its own Workers back.
  return worker.status == TaskStatus::completed && worker.max_attempts > 1 && (!run.in_checkout() || worker.launched);
}

std::string about(const Check* failure) {
  return failure == nullptr ? "" : fmt::format("On the merged result, {}:\n{}\n", failure->describe(), failure->output);
}

std::string about(const Approval* answer) {
  return answer == nullptr || answer->decision_note.empty() ? "" : "\nThe owner adds: " + answer->decision_note;
}

/// What stands against the present tree.
struct Objections {
  std::vector<Finding> findings;
  const Check* failure = nullptr;
  Strings candidates; ///< The Workers that could be sent back.
};

Approval base_question(const Run& run, const Objections& objections, const Check& base) {
  return {.kind = ApprovalKind::blocker,
          .reason = fmt::format("{}, so this run may not be the cause; approve to have it mended anyway",
                                base.status == CheckStatus::failed ? base.describe() + " on the base commit too"
                                                                   : "on the base commit, " + base.describe()),
          .code = k_fails_on_base,
          .subject = base.command,
          .round = run.chances,
          .detail = base.output,
          .choices = objections.findings.empty() ? objections.candidates : Strings()};
}

Approval owner_question(const Run& run, const Objections& objections) {
  const Check* failure = objections.failure;
  return {.kind = ApprovalKind::blocker,
          .reason = fmt::format("{}, and no Worker owns that; name one to send back",
                                failure != nullptr ? failure->describe() + " on the merged result"
                                                   : objections.findings.front().headline() + " is open"),
          .code = k_unowned_failure,
          .subject = fmt::format("{}, round {} of chance {}", run.tree, run.rounds + 1, run.chances + 1),
          .round = run.chances,
          .detail = failure != nullptr ? failure->output : objections.findings.front().evidence,
          .choices = objections.candidates};
}

/// Gives each finding to its owner. With no owner at all, everything goes to the Worker that the owner names.
Rework assign(const RunState& state, const Objections& objections, const Approval* base_answer) {
  const std::vector<Position> workers = workers_of(state.tasks);
  Rework rework;
  std::string unowned;
  for (const Finding& finding : objections.findings) {
    const auto owner = owner_of(finding, state.tasks, workers);
    (owner ? rework.feedback[*owner] : unowned) += request_to_fix(finding);
  }
  std::erase_if(rework.feedback, [&](const auto& entry) { return !can_rework(state.run, state.tasks[entry.first]); });
  if (objections.failure != nullptr && workers.size() == 1) {
    rework.feedback[workers.front()];
  }
  if (rework.feedback.empty() && (objections.failure != nullptr || !unowned.empty())) {
    const Approval question = owner_question(state.run, objections);
    const bool named = base_answer != nullptr && contains(objections.candidates, base_answer->worker);
    const Approval* answer = named ? base_answer : answer_to(state, question);
    if (answer == nullptr) {
      rework.question = question;
    } else if (answer->status == ApprovalStatus::approved) {
      rework.feedback[state.tasks.position_of(answer->worker)] = unowned + (named ? "" : about(answer) + "\n");
    }
  }
  for (auto& [worker, text] : rework.feedback) {
    for (const Finding& finding : objections.findings) {
      if (text.find(request_to_fix(finding)) != std::string::npos) {
        rework.findings.push_back(finding.id);
      }
    }
    text += about(objections.failure) + about(base_answer);
  }
  return rework;
}

} // namespace

std::string request_to_fix(const Finding& finding) {
  return fmt::format("Fix finding {}\n{}\n\n", finding.headline(),
                     trim(finding.evidence + "\n" + finding.recommendation));
}

bool is_pull_request_check(const Finding& finding) {
  return finding.task_id.empty() && finding.source.starts_with(k_pull_request_check);
}

bool is_from_pull_request(const Finding& finding) {
  return is_pull_request_check(finding) ||
         (finding.task_id.empty() && finding.source.starts_with(k_pull_request_comment));
}

bool awaits_owner(const RunState& state, const Finding& finding) {
  const Tally& reviewers = state.tasks.tally(Role::reviewer);
  const auto author = state.tasks.find(finding.task_id);
  const bool closes_its_own = author && state.tasks[*author].role == Role::reviewer;
  return contains(state.run.reworked, finding.id) &&
         (is_from_pull_request(finding) || (!closes_its_own && reviewers.commands == reviewers.total()));
}

const Check* on_base(const Run& run, const std::string& command) {
  const auto found = std::ranges::find(run.base_checks, command, &Check::command);
  return found == run.base_checks.end() ? nullptr : &*found;
}

std::string problem_with_reproduction(const Run& run) {
  const Check* base = run.settings.reproduce.empty() ? nullptr : on_base(run, run.settings.reproduce);
  if (base == nullptr || base->status == CheckStatus::failed) {
    return "";
  }
  return base->status == CheckStatus::passed
             ? fmt::format("the reproduce command `{}` passes on the base commit, so it cannot show a fix",
                           head(base->command, 200))
             : "the reproduce command could not be tried on the base commit: " + base->reason;
}

Rework plan_rework(const RunState& state) {
  const Run& run = state.run;
  if ((run.in_checkout() && state.tasks.tally().launched == 0) || run.rounds >= run.settings.max_rounds) {
    return {};
  }
  Objections objections;
  if (!run.gates[GateId::review].passed()) {
    std::ranges::copy_if(state.serious_findings, std::back_inserter(objections.findings),
                         [&](const Finding& finding) { return !awaits_owner(state, finding); });
  }
  if (run.verification.tree == run.tree && !run.gates[GateId::verify].passed()) {
    objections.failure = first_failure(run.verification.checks);
  }
  if (objections.findings.empty() && objections.failure == nullptr) {
    return {};
  }
  for (const Position worker : workers_of(state.tasks)) {
    if (can_rework(run, state.tasks[worker])) {
      objections.candidates.push_back(state.tasks[worker].id);
    }
  }
  if (objections.candidates.empty()) {
    return {};
  }
  if (objections.failure == nullptr || run.research || objections.failure->command == run.settings.reproduce) {
    return assign(state, objections, nullptr);
  }

  const Check* base = on_base(run, objections.failure->command);
  if (base == nullptr) {
    return {.try_on_base = objections.failure->command};
  }
  if (base->status == CheckStatus::passed) {
    return assign(state, objections, nullptr);
  }
  const Approval question = base_question(run, objections, *base);
  const Approval* answer = answer_to(state, question);
  if (answer == nullptr) {
    return {.question = question};
  }
  return answer->status == ApprovalStatus::approved ? assign(state, objections, answer) : Rework();
}

} // namespace agentd::core
