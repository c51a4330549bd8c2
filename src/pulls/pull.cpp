#include "agentd/pulls/pull.hpp"

#include "agentd/core/gates.hpp"
#include "agentd/store/pull_requests.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::pulls {

AGENTD_JSON_FIELDS(Destination, remote, head_owner, branch, repo, base)
AGENTD_JSON_FIELDS(Pull, task, to, commit, pushing, tree, pushed_at, number, url, body_digest, state, reason, rounds,
                   checks, findings, ignored)

std::vector<Pull> pulls_of(store::Reader& reader, const std::string& run_id) {
  return Json(store::pull_requests_of(reader, run_id)).get<std::vector<Pull>>();
}

void save(store::Transaction& transaction, const std::string& run_id, const Pull& pull, const std::string& event) {
  transaction.run(run_id); // It may have been deleted while GitHub was asked.
  store::save_pull_request(transaction, run_id, pull.task, pull);
  if (!event.empty()) {
    transaction.emit(event, run_id, pull.task, view_of(pull));
  }
}

Json view_of(const Pull& pull) {
  Json findings = Json::array();
  for (const auto& entry : pull.findings) {
    findings.push_back(entry.second);
  }
  return {{"task", pull.task},        {"number", pull.number},
          {"url", pull.url},          {"repo", pull.to.repo},
          {"base", pull.to.base},     {"remote", pull.to.remote},
          {"branch", pull.to.branch}, {"commit", pull.commit},
          {"state", pull.state},      {"reason", pull.reason},
          {"rounds", pull.rounds},    {"checks", pull.checks},
          {"findings", findings},     {"ignored_comments", pull.ignored.size()}};
}

bool is_deliverable(store::Reader& reader, const std::string& run_id) {
  const core::Run run = reader.run(run_id);
  if (run.status == core::RunStatus::completed) {
    return true;
  }
  if (run.status == core::RunStatus::running || run.cancelling || run.paused) {
    return false;
  }
  core::RunState state = engine::load_run_state(reader, run_id);
  for (const Pull& pull : pulls_of(reader, run_id)) {
    for (const auto& entry : pull.findings) {
      std::erase_if(state.serious_findings, [&](const core::Finding& finding) { return finding.id == entry.second; });
    }
  }
  return core::judge_gates(state)[core::GateId::final_delivery].passed() &&
         std::ranges::none_of(state.approvals, &core::Approval::is_pending);
}

} // namespace agentd::pulls
