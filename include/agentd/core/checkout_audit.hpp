#pragma once

#include "agentd/core/approval.hpp"
#include "agentd/core/attempt.hpp"

#include <set>

namespace agentd::core {

/// What one task has said about its work in a shared checkout.
struct Account {
  Card card;
  std::optional<ResultReport> report; ///< Its latest.
  Strings touched;                    ///< Every path that it has reported, or that agentd applied for it.
  Strings applied;                    ///< Those that agentd applied, having audited them in a worktree.
};

struct CheckoutEvidence {
  Observation seen; ///< Since the run opened.
  std::vector<Account> accounts;
  std::set<std::string> accepted; ///< By the owner, and unchanged since.
  Strings exemptions;
  std::vector<Approval> approvals;
  Strings package_files; ///< The manifests and lockfiles, if a lockfile has changed.
};

/// Git says what changed, and agents say who changed it. Each changed path must lie in a Worker's scope and be
/// reported by that Worker.
Audit audit_checkout(const CheckoutEvidence& evidence);

} // namespace agentd::core
