#include "agentd/engine/findings.hpp"

#include "agentd/core/json.hpp"
#include "agentd/core/rework.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

#include <set>
#include <tuple>

namespace agentd::engine {
namespace {

using core::FindingStatus;

void save(RunEdit& edit, core::Finding& finding, const char* event) {
  edit.transaction.save_finding(edit.run.id, finding);
  edit.emit(event, finding.task_id, finding);
  std::erase_if(edit.state.serious_findings, [&](const core::Finding& other) { return other.id == finding.id; });
  if (finding.holds_delivery()) {
    edit.state.serious_findings.push_back(finding);
  }
  core::reconsider(edit.state);
  if (finding.holds_delivery() && edit.run.status == core::RunStatus::completed && !edit.run.landing &&
      !edit.run.in_checkout()) {
    edit.run.status = core::RunStatus::running; // It must not land over a P0 that the owner has since raised.
  }
}

bool same_point(const core::Finding& earlier, const core::Finding& later, const std::string& tree) {
  if (core::is_from_pull_request(later)) {
    return earlier.source == later.source;
  }
  // Lines move when the tree changes, so they tell two points apart only on one tree.
  return earlier.task_id == later.task_id && earlier.title == later.title && earlier.file == later.file &&
         earlier.severity == later.severity && (earlier.tree != tree || earlier.line == later.line);
}

core::Finding record_among(RunEdit& edit, std::vector<core::Finding>& known, core::Finding finding,
                           const std::string& tree) {
  const auto same = std::ranges::find_if(known, [&](const core::Finding& earlier) {
    return earlier.status != FindingStatus::resolved && same_point(earlier, finding, tree);
  });
  if (finding.worker.empty() && !finding.file.empty()) {
    const Strings authors = edit.transaction.authors_of(edit.run.id, finding.file);
    finding.worker = authors.empty() ? "" : authors.front();
  }
  if (core::is_from_pull_request(finding)) {
    edit.run.rounds = 0; // A pull request counts its own rounds, and each may need the run's.
  }
  if (same != known.end()) {
    if (same->status == FindingStatus::open && same->tree != tree) {
      std::erase(edit.run.reworked, same->id); // Seen again, so its Worker may go back again.
      same->tree = tree;
      same->line = finding.line;
      if (core::is_from_pull_request(finding)) { // The same check may now fail for another reason.
        std::tie(same->evidence, same->file, same->worker) = std::tie(finding.evidence, finding.file, finding.worker);
      }
      save(edit, *same, "finding.updated");
    }
    return *same;
  }
  finding.tree = tree;
  finding.created_at = platform::timestamp();
  save(edit, finding, "finding.recorded");
  return known.emplace_back(std::move(finding));
}

} // namespace

core::Finding record_finding(RunEdit& edit, core::Finding finding, const std::string& tree) {
  std::vector<core::Finding> known = edit.transaction.findings(edit.run.id);
  return record_among(edit, known, std::move(finding), tree);
}

core::Finding set_finding_status(RunEdit& edit, const std::string& id, FindingStatus status,
                                 const std::string& reason) {
  if (status == FindingStatus::dismissed && reason.empty()) {
    throw bad_input("invalid_argument", "dismissing a finding needs a \"reason\"");
  }
  core::Finding finding = edit.transaction.finding(edit.run.id, id);
  finding.status = status;
  finding.reason = reason;
  save(edit, finding, "finding.updated");
  return finding;
}

void take_findings(RunEdit& edit, const core::Task& task, const core::Attempt& attempt) {
  const bool may_close = task.role == core::Role::reviewer && attempt.status == core::AttemptStatus::completed;
  if (!attempt.result || (attempt.result->findings.empty() && !may_close)) {
    return;
  }
  std::vector<core::Finding> known = edit.transaction.findings(edit.run.id);
  std::set<std::string> raised;
  for (core::Finding finding : attempt.result->findings) {
    finding.task_id = task.id;
    finding.source = "result";
    raised.insert(record_among(edit, known, std::move(finding), attempt.start_tree).id);
  }
  for (const core::Finding& finding : known) {
    if (!may_close || finding.status != FindingStatus::open || raised.contains(finding.id) ||
        core::is_pull_request_check(finding)) {
      continue;
    }
    // A program reports everything each time. From an agent, silence says nothing.
    if (task.is_command && finding.task_id == task.id &&
        (finding.source == "result" || finding.tree != attempt.start_tree)) {
      set_finding_status(edit, finding.id, FindingStatus::resolved, task.id + " no longer reports it");
    } else if (contains(attempt.result->resolved_findings, finding.id) && finding.tree != attempt.start_tree &&
               attempt.start_tree == edit.run.tree) {
      set_finding_status(edit, finding.id, FindingStatus::resolved, task.id + " found it fixed on a newer tree");
    }
  }
}

} // namespace agentd::engine
