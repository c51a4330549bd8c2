#include "agentd/delivery/report.hpp"

#include "agentd/core/change_review.hpp"
#include "agentd/core/json.hpp"
#include "agentd/core/spending.hpp"
#include "agentd/delivery/inherited.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/engine/checks.hpp"
#include "agentd/engine/claims.hpp"
#include "agentd/engine/run_site.hpp"
#include "agentd/util/json.hpp"

namespace agentd::delivery {
namespace {

struct TaskHistory {
  store::TaskRecord record;
  std::vector<core::Attempt> attempts;
};

struct Evidence {
  core::Run run;
  std::vector<TaskHistory> tasks;
  std::vector<core::Finding> findings;
  std::optional<core::Audit> checkout_audit;
  std::vector<core::Approval> approvals;
  Json changed_files = Json::array();
};

Evidence gather(engine::Engine& engine, const std::string& run_id) {
  return engine.store().read([&](store::Reader& reader) {
    Evidence evidence{.run = reader.run(run_id),
                      .findings = reader.findings(run_id),
                      .checkout_audit = reader.audit(run_id),
                      .approvals = reader.approvals(run_id)};
    for (store::TaskRecord& record : reader.tasks(run_id)) {
      auto attempts = record.task.attempts > 0 ? reader.attempts(run_id, record.task.id) : std::vector<core::Attempt>();
      evidence.tasks.push_back({std::move(record), std::move(attempts)});
    }
    for (const core::Change& change :
         engine::RunSite(engine, evidence.run).shadow.diff(evidence.run.base_tree, evidence.run.tree)) {
      Json& file = evidence.changed_files.emplace_back(change);
      file["tasks"] = authors_of(reader, evidence.run, change.path);
    }
    return evidence;
  });
}

Json audit_of(const Evidence& evidence) {
  const core::Gate& gate = evidence.run.gates[core::GateId::scope_audit];
  Json audit = {{"run_id", evidence.run.id},
                {"ok", gate.passed()},
                {"gate", gate},
                {"tree", evidence.run.tree},
                {"changed_files", evidence.changed_files}};
  for (const char* list : {"violations", "conflicts", "warnings", "caught"}) {
    audit[list] = Json::array();
  }
  if (evidence.checkout_audit) {
    audit["violations"] = evidence.checkout_audit->violations;
    audit["conflicts"] = evidence.checkout_audit->conflicts;
    audit["warnings"] = evidence.checkout_audit->warnings;
  }
  for (const TaskHistory& task : evidence.tasks) {
    for (const core::Attempt& attempt : task.attempts) {
      const auto add = [&](const char* list, const std::vector<core::AuditItem>& items) {
        for (const core::AuditItem& item : items) {
          audit[list].emplace_back(item)["attempt"] = attempt.number;
        }
      };
      if (attempt.audit) {
        const bool stands = &attempt == &task.attempts.back();
        add(stands ? "violations" : "caught", attempt.audit->violations);
        add(stands ? "conflicts" : "caught", attempt.audit->conflicts);
        add("warnings", attempt.audit->warnings);
      }
    }
  }
  return audit;
}

Json checks_of(const Evidence& evidence) {
  Json checks = Json::array();
  const auto add = [&](const std::vector<core::Check>& more, const std::string& task_id, core::Basis basis) {
    for (const core::Check& check : more) {
      checks.emplace_back(check).update({{"task_id", task_id}, {"basis", basis}});
    }
  };
  const core::Run& run = evidence.run;
  const bool current = run.verification.tree == run.tree && !run.verification.checks.empty();
  add(current ? run.verification.checks : engine::checks_not_run(run.settings.verify, "not run on the present tree"),
      "", core::Basis::observed);
  for (const auto& [record, attempts] : evidence.tasks) {
    const core::Card& card = record.card;
    if (attempts.empty()) {
      add(engine::checks_not_run(card.verify, "the task never started"), card.id, core::Basis::observed);
      continue;
    }
    const core::Attempt& last = attempts.back();
    add(last.checks, card.id, core::Basis::observed);
    if (card.role == core::Role::verifier && record.task.is_command && last.agent != core::k_owner &&
        last.status == core::AttemptStatus::completed) {
      add({{card.command, core::CheckStatus::passed, "exited with 0"}}, card.id, core::Basis::observed);
    }
    for (const core::ReportedCheck& claim :
         last.result ? last.result->validation : std::vector<core::ReportedCheck>()) {
      add({{claim.command, from_name<core::CheckStatus>(claim.result).value_or(core::CheckStatus::not_run),
            claim.notes}},
          card.id, core::Basis::reported);
    }
  }
  return checks;
}

bool is_test(const std::string& path) {
  static const core::PathSet tests(
      {"**/{test,tests,__tests__,spec,specs,e2e}/**",
       "**/{test_*,*_test.*,*_tests.*,*_spec.*,*.test.*,*.spec.*,*Test.*,*Tests.*,test.*,tests.*}"});
  return tests.contains(path);
}

Strings deleted_tests(const Evidence& evidence) {
  Strings paths;
  for (const core::Change change : evidence.changed_files) {
    if (change.kind == core::ChangeKind::deleted && is_test(change.path)) {
      paths.push_back(change.path);
    }
  }
  return paths;
}

Strings risks_of(const Evidence& evidence, const Json& audit) {
  const core::Run& run = evidence.run;
  Strings risks = run.warnings;
  if (const Strings tests = deleted_tests(evidence); !tests.empty()) {
    risks.push_back(fmt::format("{} deleted or moved, so the checks may pass for that reason: {}",
                                count_of(tests.size(), "test file"), join_some(tests, 20)));
  }
  for (const core::Change change : evidence.changed_files) {
    if (contains(split(replace_all(replace_all(run.settings.reproduce, "./", ""), "::", " "), ' '), change.path) &&
        (change.kind == core::ChangeKind::added || is_test(change.path))) {
      risks.push_back(fmt::format(
          "The reproduce command names {}, which this run {}, so its failure on the base may not show the bug.",
          change.path, name_of(change.kind)));
    }
  }
  if (run.imported) {
    risks.emplace_back("The run was imported: agentd saw none of its earlier work, and files changed before the import "
                       "are not listed.");
  }
  if (run.gates[core::GateId::scope_audit].basis == core::Basis::reported) {
    risks.emplace_back("Who made each change rests on the agents' reports; git shows only what changed.");
  }
  if (const core::Gate& verify = run.gates[core::GateId::verify]; verify.basis == core::Basis::none) {
    risks.emplace_back("The result is not verified: the run has no verify command and no Verifier.");
  } else if (verify.basis == core::Basis::reported) {
    risks.emplace_back("agentd saw no check pass on the result; verification rests on someone's word.");
  }
  for (const Json& warning : audit["warnings"]) {
    const auto item = warning.get<core::AuditItem>();
    append_new(risks, {(item.task_id.empty() ? "" : item.task_id + ": ") + item.describe()});
  }
  std::size_t unconfined = 0;
  for (const auto& [record, attempts] : evidence.tasks) {
    const core::Card& card = record.card;
    const bool merged = std::ranges::any_of(attempts, [](const auto& attempt) {
      return !attempt.merged_commit.empty() || (attempt.result && !attempt.result->files_changed.empty());
    });
    if (card.role == core::Role::worker && std::ranges::any_of(card.allowed_paths, core::is_every_path)) {
      risks.push_back(card.id + ": scope not restricted");
    }
    if (card.role == core::Role::worker && record.task.status == core::TaskStatus::completed && !merged) {
      risks.push_back(card.id + ": completed without changing a file");
    }
    if (run.has_artefacts() && engine::unfinished_work(attempts) != nullptr) {
      risks.push_back(fmt::format(
          "{1}: its last files are not among the artefacts; `agentd artefacts {0}/{1}` has them", run.id, card.id));
    }
    if (record.task.by_owner && record.task.status == core::TaskStatus::completed) {
      risks.push_back(card.id + ": its result was edited by the owner");
    }
    if (!attempts.empty() && attempts.back().result) {
      for (const std::string& risk : attempts.back().result.value().risks) {
        risks.push_back(fmt::format("{} reports: {}", card.id, risk));
      }
    }
    unconfined += record.task.launched ? std::ranges::count(attempts, "off", &core::Attempt::sandbox) : 0;
  }
  if (unconfined > 0) {
    risks.push_back(
        fmt::format("{} ran with the sandbox level off: the audit covers the repository's files, not the rest of "
                    "the machine.",
                    count_of(unconfined, "attempt")));
  }
  return risks;
}

} // namespace

Json make_audit(engine::Engine& engine, const std::string& run_id) {
  return audit_of(gather(engine, run_id));
}

Json make_report(engine::Engine& engine, const std::string& run_id) {
  engine::observe_checkout(engine, run_id);
  const Evidence evidence = gather(engine, run_id);
  const core::Run& run = evidence.run;
  const Json audit = audit_of(evidence);
  Json report = {{"run_id", run.id},
                 {"title", run.title},
                 {"status", run.status},
                 {"reason", run.reason},
                 {"branch", core::is_change_review(run) ? "" : run.branch()},
                 {"is_review", core::is_change_review(run)},
                 {"base", run.base},
                 {"tip", run.tip},
                 {"gates", run.gates},
                 {"changed_files", evidence.changed_files},
                 {"checks", checks_of(evidence)},
                 {"findings", evidence.findings},
                 {"waivers", run.waivers},
                 {"workspace", run.workspace},
                 {"accepted", Json::array()},
                 {"risks", risks_of(evidence, audit)},
                 {"landing", run.landing},
                 {"deleted_tests", deleted_tests(evidence)},
                 {"base_checks", run.base_checks},
                 {"approvals", evidence.approvals},
                 {"spent", run.spent},
                 {"tasks", Json::array()}};
  for (const core::Acceptance& acceptance : run.acceptances) {
    report["accepted"].push_back({{"paths", acceptance.paths}, {"reason", acceptance.reason}});
  }
  for (const char* list : {"violations", "conflicts", "caught"}) {
    report[list] = audit[list];
  }
  for (const auto& [record, attempts] : evidence.tasks) {
    const bool reported = !attempts.empty() && attempts.back().result;
    report["tasks"].push_back({{"id", record.task.id},
                               {"role", record.task.role},
                               {"title", record.card.title},
                               {"agent", record.task.is_command ? "command" : record.card.agent},
                               {"status", record.task.status},
                               {"reason", record.task.reason},
                               {"attempts", record.task.attempts},
                               {"spent", core::spending_of(attempts)},
                               {"summary", reported ? attempts.back().result.value().summary : ""}});
  }
  report["markdown"] = render_report(report);
  return report;
}

} // namespace agentd::delivery
