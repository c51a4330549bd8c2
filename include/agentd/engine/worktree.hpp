#pragma once

#include "agentd/engine/checks.hpp"
#include "agentd/engine/worktree_home.hpp"
#include "agentd/git/tracker.hpp"

#include <set>

namespace agentd::engine {

class Inventory;

struct Snapshot {
  std::string tree;
  core::Observation seen;
};

/// A checkout of its own for one attempt or verification, outside the user's. It stays on disk until `release`.
class Worktree {
public:
  /// `records` is a folder in agentd's state, out of the agent's way, for the index and the baseline.
  Worktree(const RunSite& site, std::unique_ptr<WorktreeHome> home, const fs::path& records, core::Scope scope);

  /// Checks out the commit, copies the run's `copy` files and runs its `setup`, whose checks are returned. In a
  /// home that was used before, it keeps what is unchanged and still holds.
  std::vector<core::Check> prepare(const std::string& commit, OutputLog& log, const std::stop_token& stop);

  /// Brings in an earlier attempt's work: these paths as they are in `tree`.
  void carry(const std::string& tree, const Strings& paths);

  /// Runs `setup` on the files as they are now, after a change to a manifest that no agent here has installed.
  std::vector<core::Check> set_up_again(OutputLog& log, const std::stop_token& stop);

  /// From now on the folder's changes count, also for a daemon that finds it after a crash.
  void hand_over(const AttemptKey& attempt);

  /// Takes up a worktree that was handed over earlier. False if there is none.
  bool reopen(const AttemptKey& attempt);

  /// The files as they are now, less what `prepare` made, and how they differ from `start_tree`.
  Snapshot snapshot(const std::string& start_tree);

  /// Says that `release` is about to be called, before the change that may start the next task.
  void announce_release() { m_home->announce_return(); }

  /// Gives it to the pool or to the trash. Nothing in it is needed any more.
  void release();

  /// How to run a program here, with the worktree's port.
  platform::Command command(const std::stop_token& stop, const Occupant& occupant = {}) const;

  const fs::path& folder() const { return m_tracker.folder(); }
  fs::path result_file() const { return m_home->path() / "result.json"; }

private:
  /// What `copy` and `setup` left behind.
  struct Baseline {
    std::map<std::string, std::string> untracked; ///< By their content, where the card may change them.
    std::set<std::string> folders;                ///< Untracked ones, with a closing slash.
    std::map<std::string, std::string> edited;    ///< Tracked files, by their content afterwards.
    std::map<std::string, std::string> secrets;   ///< Blocked files that are ignored or untracked, likewise.
    std::set<std::string> ignored;
    std::int64_t noted_at = 0; ///< A file that has changed since has a later change time.
  };

  fs::path private_git() const { return m_home->path() / "git"; }
  std::optional<Inventory> recycle(const std::string& commit, const std::string& recipe,
                                   const std::stop_token& stop) const;
  Inventory check_out(const std::string& commit, const std::string& recipe, const std::stop_token& stop) const;
  std::vector<core::Check> set_up(Inventory& inventory, const Strings& copies, OutputLog& log,
                                  const std::stop_token& stop) const;
  void note_baseline(bool has_setup);
  bool is_prepared(const std::string& untracked_path) const;
  Strings left_out(const git::Scan& scan, const std::string& start_tree) const;
  git::Scan scan_through_nested(Strings& nested) const;

  const RunSite& m_site;
  std::unique_ptr<WorktreeHome> m_home;
  fs::path m_control;
  core::Scope m_scope;
  git::Tracker m_tracker;
  Baseline m_baseline;
  bool m_may_have_submodules = true;
  platform::ReservedPort m_port;
};

} // namespace agentd::engine
