#pragma once

#include "agentd/core/approval.hpp"
#include "agentd/core/attempt.hpp"
#include "agentd/core/replay.hpp"
#include "agentd/core/request.hpp"

#include <map>

namespace agentd::core {

enum class RunStatus { running, waiting, completed, failed, cancelled };
constexpr auto enum_names(RunStatus /*unused*/) {
  return std::array{"running", "waiting", "completed", "failed", "cancelled"};
}

/// Work in a `folder` starts from no files, and leaves artefacts in place of a branch.
enum class Workspace { branch, checkout, folder };
constexpr auto enum_names(Workspace /*unused*/) {
  return std::array{"branch", "checkout", "folder"};
}

/// A chat has a task for each turn and a plain folder, and delivers nothing. A thread has one for each question about
/// another run's result.
enum class RunKind { work, chat, thread };
constexpr auto enum_names(RunKind /*unused*/) {
  return std::array{"work", "chat", "thread"};
}

/// What becomes of a run while another with its concurrency key is unfinished.
enum class Overlap { queue, skip };
constexpr auto enum_names(Overlap /*unused*/) {
  return std::array{"queue", "skip"};
}

enum class GateId { explorers, workers, review, verify, scope_audit, final_delivery };
constexpr auto enum_names(GateId /*unused*/) {
  return std::array{"explorers_complete", "workers_complete", "review_complete",
                    "verify_complete",    "scope_audit",      "final_delivery"};
}

enum class GateStatus { pending, running, passed, failed };
constexpr auto enum_names(GateStatus /*unused*/) {
  return std::array{"pending", "running", "passed", "failed"};
}

/// Who says so: agentd, an agent, or nobody because there was nothing to check.
enum class Basis { observed, reported, none };
constexpr auto enum_names(Basis /*unused*/) {
  return std::array{"observed", "reported", "none"};
}

struct Gate {
  GateStatus status = GateStatus::pending;
  Basis basis = Basis::none;
  std::string reason;
  bool waived = false;

  bool passed() const { return status == GateStatus::passed; }
  bool operator==(const Gate&) const = default;
};

struct Gates {
  std::array<Gate, enum_names(GateId{}).size()> in_order;

  Gate& operator[](GateId id) { return in_order.at(static_cast<std::size_t>(id)); }
  const Gate& operator[](GateId id) const { return in_order.at(static_cast<std::size_t>(id)); }
  bool operator==(const Gates&) const = default;
};

inline constexpr std::array k_all_gates = {GateId::explorers, GateId::workers,     GateId::review,
                                           GateId::verify,    GateId::scope_audit, GateId::final_delivery};

/// The owner's word that a gate need not pass, for one tree.
struct Waiver {
  GateId gate = GateId::final_delivery;
  std::string reason;
  std::string overrides; ///< What the gate said at the time.
  std::string tree;
  std::string created_at;
  std::string untracked_mark; ///< The run's, at the time.
};

/// The run's `verify` commands on one tree.
struct Verification {
  int number = 0;
  std::string tree;
  GateStatus status = GateStatus::pending;
  std::vector<Check> checks;
};

/// How the last audit of a shared checkout came out. The audit itself is stored apart.
struct AuditVerdict {
  std::string tree;
  bool current = false; ///< No file, report or decision has changed since.
  bool ok = false;
  Basis basis = Basis::observed;
  std::string reason;
};

/// The owner's word that some changes in a shared checkout are not an agent's. It ends for a path that changes again.
struct Acceptance {
  Strings paths;
  std::string reason;
  std::string tree;
  std::map<std::string, std::string> marks; ///< For those that are not in the tree.
  std::string created_at;
};

struct Landing {
  std::string target; ///< The branch, or "" for the files of a checkout.
  std::string commit; ///< "" if the change was left uncommitted.
  std::string landed_at;
};

/// What a run fixes when it is created, so that no agent can edit its own checks.
struct RunSettings {
  Strings verify;
  Strings setup;
  Strings copy;
  Strings exemptions;
  std::string agent; ///< For cards that name none; "" leaves them attached.
  std::string model; ///< For a chat, in place of its agent's.
  Mode mode = Mode::implement;
  bool write_memory = false; ///< Add notes to MEMORY.md.
  int max_parallel = 4;
  int max_attempts = 3;
  int max_rounds = 3;
  std::int64_t timeout_ms = 1'800'000;
  std::int64_t stall_timeout_ms = 0; ///< 0: the usual one for an agent, and none for a command.
  Budget budget;                     ///< Only an approval raises it.
  Budget task_budget;
  ApprovalPolicy on_approval = ApprovalPolicy::wait;
  std::string check_lock; ///< Checks that name the same lock run one at a time.
  std::string reproduce;  ///< The one of `verify` that must fail on the base.
  std::string concurrency_key;
  Overlap overlap = Overlap::queue;
};

inline std::int64_t timeout_ms(const Card& card, const RunSettings& settings) {
  return card.timeout_ms > 0 ? card.timeout_ms : settings.timeout_ms;
}

/// Where a run's creator had things. Of its environment, only PATH is stored.
struct RunPlace {
  std::string checkout;
  std::string worktrees;
  std::string user_config;
  std::string search_path;
};

struct Run {
  std::string id;
  std::string title;
  RunStatus status = RunStatus::running;
  std::string reason;
  std::string created_at;
  std::string ended_at;
  std::string active_at; ///< When a task last changed.
  RunKind kind = RunKind::work;
  Workspace workspace = Workspace::branch;
  bool opened_over_mcp = false;
  bool imported = false; ///< From older records, so that its tasks' verdicts are only reported.
  RunSettings settings;
  RunPlace place;
  Strings warnings;

  std::optional<Request> request; ///< If it started from words.
  std::string studio;
  std::string parent;        ///< The run whose result it iterates on or asks about.
  Quote quote;               ///< The part of that result that was selected.
  Strings attachments;       ///< The names of the files in its folder of attachments.
  std::string schedule;      ///< The one that fired it.
  std::string queued_behind; ///< The run with its concurrency key that must end first.

  std::optional<Research> research;
  std::optional<Replay> replay;
  std::string eval; ///< The evaluation that it is a case of.

  std::string base;
  std::string base_tree;
  bool from_working_tree = false;
  std::string target; ///< The branch that it started from, if any.
  std::string tip;    ///< The truth about the run branch: an agent may have moved the ref.
  std::string tree;
  bool branch_stale = false; ///< The ref has yet to be set to `tip`.
  bool branch_updating = false;
  bool branch_dropped = false; ///< It has ended with no change, so the ref is to be absent.

  std::string untracked_mark; ///< Changes with what a checkout's tree leaves out: secret files and nested repositories.
  Strings blocked_by_cards;   ///< In a checkout, ignored files that match these are watched too.
  std::string hooks_mark;     ///< Of the repository's hooks when a checkout run opened.
  AuditVerdict audit;
  std::vector<Acceptance> acceptances;

  Verification verification;
  bool checks_requested = false;
  std::vector<Waiver> waivers;
  std::optional<Landing> landing;
  std::vector<Check> base_checks; ///< Commands of `verify` that were tried on the base commit.
  bool trying_base = false;
  int rounds = 0;   ///< Of rework.
  Strings reworked; ///< The findings that a Worker has been sent back for.
  int chances = 0;  ///< How often the owner has retried. A refusal holds only until the next.
  Spending spent;   ///< Its time is that during which any agent or command worked.
  std::map<std::string, std::string> stand_ins;      ///< The running tasks that fell to another agent, with its name.
  std::map<std::string, std::string> stopped_agents; ///< Those that it starts no more until a retry, with the reason.
  bool paused = false;
  bool cancelling = false;
  bool cancel_is_failure = false;
  std::string cancel_reason;
  bool finishing = false; ///< A final report was just asked for, which ends a checkout run whose gates pass.

  Gates gates;                       ///< Derived; stored so that reading a run costs one row.
  std::map<std::string, int> counts; ///< Likewise: tasks by status, and "total".

  bool in_checkout() const { return workspace == Workspace::checkout; }
  bool is_chat() const { return kind == RunKind::chat; }
  bool is_thread() const { return kind == RunKind::thread; }
  bool is_replaying() const { return replay && replay->status != ReplayStatus::live; }
  bool has_artefacts() const { return workspace == Workspace::folder && kind == RunKind::work; }
  bool changed_files() const { return tree != base_tree; }
  std::string branch() const { return workspace == Workspace::branch ? "agentd/" + id : ""; }
  bool has_ended() const { return status >= RunStatus::completed; }
};

} // namespace agentd::core
