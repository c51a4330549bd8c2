#include "agentd/cli/questions.hpp"
#include "agentd/cli/request_text.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/config/document.hpp"
#include "agentd/core/json.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

ExitCode list_approvals(Invocation& invocation) {
  const Json approvals =
      invocation.link().get_all((invocation.has("RUN") ? run_path(invocation.value("RUN")) : "") + "/approvals");
  std::vector<Strings> rows = {{"ID", "STATUS", "REQUEST", "REASON"}};
  std::string proposals;
  for (const Json& view : approvals) {
    const core::Approval approval = approval_from(view);
    if (approval.is_pending() &&
        (approval.kind == core::ApprovalKind::plan || approval.kind == core::ApprovalKind::question)) {
      proposals += "\n" + describe_proposal(invocation, view);
    }
    rows.push_back({approval.run_id + "/" + approval.id, name_of(approval.status), approval.describe(),
                    approval.is_pending() && approval.choices.size() > 1
                        ? "--worker is one of " + join_some(approval.choices, 10)
                    : approval.is_for_owner() ? ""
                                              : head(approval.reason, 200)});
  }
  invocation.print(whole_list(approvals),
                   approvals.empty() ? "Nothing waits for a decision." : table(rows) + proposals);
  return ExitCode::success;
}

ExitCode decide(Invocation& invocation, const std::string& verb) {
  auto [run, id] = split_id(invocation.value("ID"));
  if (run.empty()) {
    Strings runs;
    for (const Json& approval : invocation.link().get_all("/approvals")) {
      if (lower(text_member(approval, "id")) == lower(id)) {
        runs.push_back(approval["run_id"]);
      }
    }
    if (runs.size() > 1) {
      throw bad_input("ambiguous_run",
                      fmt::format("{} waits in several runs ({}); name it as RUN/{}", id, join(runs), id));
    }
    run = run_to_show(invocation, join(runs));
  }
  Json body = {{"note", invocation.value("note")}};
  if (invocation.has("worker")) {
    body["worker"] = invocation.value("worker");
  }
  add_budget(invocation, body);
  if (invocation.has("answer")) {
    body["answers"] = invocation.values("answer");
  }
  if (invocation.has("plan")) {
    const std::string file = invocation.value("plan");
    if ((body["plan"] = config::Document::parse(invocation.read_file(file), file).value()).is_null()) {
      throw bad_input("invalid_document", fmt::format("{} is empty", file));
    }
  }
  if (invocation.has("only")) {
    body["approved_scope"] = invocation.values("only");
  }
  const Json reply = invocation.link().call(
      "POST", fmt::format("{}/approvals/{}/{}", run_path(run), http::escape(id), verb), dump_json(body));
  const core::Approval approval = approval_from(reply);
  const std::string outcome = fmt::format("{}/{} {}", run, approval.id, name_of(approval.status));
  if (approval.kind == core::ApprovalKind::plan || approval.kind == core::ApprovalKind::question) {
    invocation.print(
        reply, is_unfinished(invocation.link().get(run_path(run)))
                   ? fmt::format("{}. Follow it with: {}", outcome, command_hint(invocation.folder, "wait " + run))
                   : fmt::format("{}, and {} has ended.", outcome, run));
  } else {
    invocation.print(reply, printable_line(outcome + ": " + approval.describe()));
  }
  return ExitCode::success;
}

ExitCode close_finding(Invocation& invocation, core::FindingStatus status) {
  const auto [named, id] = split_id(invocation.value("FINDING"));
  const std::string run = run_to_act_on(invocation, named, [](const Json& candidate) {
    return candidate["status"] != "cancelled" && candidate["gates"]["review_complete"]["status"] == "failed";
  });
  const Json reply = invocation.link().call("PATCH", run_path(run) + "/findings/" + http::escape(id),
                                            dump_json({{"status", status}, {"reason", invocation.value("reason")}}));
  invocation.print(
      reply, printable_line(fmt::format("{}/{}: {}", run, reply.get<core::Finding>().headline(), name_of(status))));
  return ExitCode::success;
}

} // namespace

std::vector<Verb> decide_verbs() {
  const Option id = {"ID", "[RUN/]ID, such as S001", Takes::value, true};
  const Option note = {"--note", "A word for whoever asked"};
  const Option finding = {"FINDING", "[RUN/]ID, such as F1", Takes::value, true};
  return {
      {"approvals",
       "List what waits for a decision",
       {{"RUN", "List all of this run's requests instead"}},
       list_approvals,
       Outside::joins},
      {"approve",
       "Approve a plan, a skill, a scope, a blocker or a budget, or answer questions",
       {id,
        note,
        {"--answer", "The answer to a question; one for each, in order", Takes::values},
        {"--plan", "A file with your edit of the plan, from `agentd plan --yaml`"},
        {"--only", "Approve only this path of those asked for", Takes::values},
        {"--worker", "The Worker to send back"},
        {"--cost", "The new budget in USD, in place of the proposed one"},
        {"--tokens", "The same in tokens"},
        {"--time", "The same in time"}},
       [](Invocation& invocation) { return decide(invocation, "approve"); },
       Outside::joins},
      {"deny",
       "Deny a request; for a plan, --note is feedback, and without it the run is cancelled",
       {id, note},
       [](Invocation& invocation) { return decide(invocation, "deny"); },
       Outside::joins},
      {"resolve",
       "Close a finding as fixed",
       {finding, {"--reason", "How it was fixed"}},
       [](Invocation& invocation) { return close_finding(invocation, core::FindingStatus::resolved); },
       Outside::joins},
      {"dismiss",
       "Close a finding without fixing it",
       {finding, {"--reason", "Why; the report shows it", Takes::value, true}},
       [](Invocation& invocation) { return close_finding(invocation, core::FindingStatus::dismissed); },
       Outside::joins},
  };
}

} // namespace agentd::cli
