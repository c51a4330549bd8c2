#include "agentd/core/checkout_audit.hpp"

#include "agentd/core/lockfiles.hpp"
#include "agentd/core/report_rules.hpp"

#include <algorithm>

namespace agentd::core {
namespace {

struct Worker {
  const Account* account;
  Scope scope;
};

class CheckoutAuditor {
public:
  explicit CheckoutAuditor(const CheckoutEvidence& evidence)
      : m_evidence(evidence), m_defaults({}, {}, evidence.exemptions) {
    for (const Account& account : evidence.accounts) {
      const Card& card = account.card;
      m_cards[card.id] = &card;
      if (card.role == Role::worker) {
        m_workers.push_back({&account, scope_with_lockfiles(card, evidence.exemptions, evidence.package_files)});
        for (const std::string& path : account.touched) {
          m_reporters[path].push_back(m_workers.size() - 1);
        }
      }
    }
  }

  Audit run() {
    const Observation& seen = m_evidence.seen;
    m_audit.changes = seen.changes;
    for (const Change& change : seen.changes) {
      m_changed.insert(change.path);
      if (!m_evidence.accepted.contains(change.path)) {
        judge_change(change);
      }
    }
    Strings ignored_changes = seen.ignored_changes;
    // What one card blocks, another may allow.
    std::erase_if(ignored_changes, [&](const std::string& path) {
      return std::ranges::any_of(m_workers, [&](const Worker& worker) { return worker.scope.allows(path); });
    });
    flag_all(ignored_changes, k_blocked_change);
    flag_all(seen.nested_repositories, "New nested repository");
    flag_all(seen.escaping_symlinks, "Symlink leaves the repository");
    for (const std::string& folder : seen.hidden_folders) {
      m_audit.warnings.push_back({"Hidden by a new .gitignore and not audited", folder});
    }
    for (const Account& account : m_evidence.accounts) {
      if (account.report) {
        judge_report(account.card, *account.report);
      }
      judge_unseen(account);
    }
    return m_audit;
  }

private:
  static constexpr const char* k_blocked_change = "Changed file matches blocked/secret path";

  void flag_all(const Strings& paths, const char* reason) {
    for (const std::string& path : paths) {
      if (!m_evidence.accepted.contains(path)) {
        m_changed.insert(path);
        m_audit.violations.push_back({reason, path});
      }
    }
  }

  bool depends_on(const Card& card, const std::string& ancestor) const {
    std::set<std::string> seen;
    for (Strings frontier = card.dependencies; !frontier.empty();) {
      const std::string id = frontier.back();
      frontier.pop_back();
      if (id == ancestor) {
        return true;
      }
      if (const auto next = m_cards.find(id); seen.insert(id).second && next != m_cards.end()) {
        frontier.insert(frontier.end(), next->second->dependencies.begin(), next->second->dependencies.end());
      }
    }
    return false;
  }

  /// Two Workers may change one file in turn: one depends on the other, or agentd merged one's change.
  bool took_turns(const Account& one, const Account& other, const std::string& path) const {
    return contains(one.applied, path) || contains(other.applied, path) || depends_on(one.card, other.card.id) ||
           depends_on(other.card, one.card.id);
  }

  void judge_change(const Change& change) {
    const auto reporters = m_reporters.find(change.path);
    if (reporters == m_reporters.end()) {
      judge_unreported(change);
      return;
    }
    Strings clashing;
    for (const std::size_t index : reporters->second) {
      const auto& [account, scope] = m_workers[index];
      if (const char* reason = scope.objection_to(change.path)) {
        m_audit.violations.push_back({reason, change.path, account->card.id, name_of(change.kind)});
      }
      for (const std::size_t other : reporters->second) {
        if (other != index && !took_turns(*account, *m_workers[other].account, change.path)) {
          append_new(clashing, {account->card.id});
        }
      }
    }
    if (!clashing.empty()) {
      m_audit.conflicts.push_back({"Multiple Workers reported same changed file", change.path, "", join(clashing)});
    }
  }

  void judge_unreported(const Change& change) {
    Strings owners;
    bool blocked = m_defaults.blocks(change.path);
    for (const auto& [account, scope] : m_workers) {
      if (scope.allows(change.path)) {
        owners.push_back(account->card.id);
      } else {
        blocked = blocked || scope.covers(change.path);
      }
    }
    if (!owners.empty()) {
      m_audit.violations.push_back({"Changed file was not reported by any Worker", change.path,
                                    owners.size() == 1 ? owners.front() : "", "in the scope of " + join_some(owners)});
    } else {
      m_audit.violations.push_back({blocked ? k_blocked_change : "Changed file is not owned by any Worker", change.path,
                                    "", name_of(change.kind)});
    }
  }

  void judge_report(const Card& card, const ResultReport& report) {
    audit_report(card, report, m_evidence.approvals, m_audit);
    if (!report.objection.empty()) {
      const char* reason = report.objection.starts_with("workspace_mismatch") ? "Workspace mismatch blocked"
                           : report.objection.starts_with("thin_evidence")    ? "Thin evidence blocked"
                                                                              : "False completion blocked";
      m_audit.violations.push_back({reason, "", card.id, report.objection});
    }
    for (const std::string& path : card.role == Role::worker ? Strings() : report.files_changed) {
      if (!m_evidence.accepted.contains(path)) {
        m_audit.violations.push_back({"Non-Worker reported changed files", path, card.id});
      }
    }
  }

  /// Git cannot see into an ignored folder or outside the repository, so there the Worker's word stands.
  void judge_unseen(const Account& account) {
    if (account.touched.empty()) {
      return;
    }
    const Card& card = account.card;
    const Scope scope(card.allowed_paths, card.blocked_paths, m_evidence.exemptions);
    for (const std::string& path : account.touched) {
      if (m_changed.contains(path) || m_evidence.accepted.contains(path) || contains(account.applied, path)) {
        continue;
      }
      // A stray edit that was touched and then undone is over.
      const bool stands = scope.blocks(path) || !resolve_inside(path) ||
                          (account.report && contains(account.report->files_changed, path));
      if (const char* reason = stands ? scope.objection_to(path) : nullptr) {
        m_audit.violations.push_back(
            {reason, path, card.id, "as reported; if it is unchanged, record the result again without it"});
      } else {
        m_audit.warnings.push_back({"Reported as changed, but git sees no change", path, card.id});
      }
    }
  }

  const CheckoutEvidence& m_evidence;
  const Scope m_defaults;
  std::vector<Worker> m_workers;
  std::map<std::string, const Card*> m_cards;
  std::map<std::string, std::vector<std::size_t>> m_reporters;
  std::set<std::string> m_changed;
  Audit m_audit;
};

} // namespace

Audit audit_checkout(const CheckoutEvidence& evidence) {
  return CheckoutAuditor(evidence).run();
}

} // namespace agentd::core
