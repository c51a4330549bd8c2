#pragma once

#include "agentd/engine/run_site.hpp"

// Where worktrees live, and who may take or remove one. Below a repository's root of worktrees:
//   pool/NAME          the home of a launched attempt or a verification, used again and again
//   RUN/tasks/ID-N     the home of an attached task's attempt
//   RUN/scratch/TREE   the home of a copy for the owner's commands and previews
//   HOME.notes         beside each home, out of its agent's reach: its holder and its inventory
//   trash              what is still to be removed
namespace agentd::engine {

fs::path worktrees_root(const git::Repository& repository, const platform::Environment& environment);
inline fs::path worktrees_root(const core::Run& run) {
  return fs::path(run.place.worktrees).parent_path();
}
fs::path notes_of(const fs::path& home);
inline fs::path pool_folder(const fs::path& root) {
  return root / "pool";
}

/// The name of the jobs that work in a run's scratch copies. They are stopped when the run is deleted.
inline std::string scratch_job(const std::string& run_id) {
  return "scratch of " + run_id;
}

/// The pool never gives a home that served one use to another.
enum class Use { agents, checks, once };
constexpr auto enum_names(Use /*unused*/) {
  return std::array{"agents", "checks", "once"};
}

/// A home that a job is working in. While this object lives, nothing else takes or removes it.
class WorktreeHome {
public:
  /// The idle home that was used last, or else a new one. It waits for one that is about to be given back.
  WorktreeHome(const core::Run& run, Use use, const std::stop_token& stop);
  WorktreeHome(fs::path root, fs::path path);
  WorktreeHome(const WorktreeHome&) = delete;
  WorktreeHome& operator=(const WorktreeHome&) = delete;
  ~WorktreeHome();

  const fs::path& path() const { return m_path; }
  fs::path notes() const;

  /// A home is used again only if this file exists.
  fs::path inventory_file() const;
  bool serves(Use use) const;
  bool is_reusable() const { return serves(Use::agents) || serves(Use::checks); }

  /// From now on it may hold the only copy of this attempt's work, which a later daemon also knows.
  void hold_for(const AttemptKey& attempt) const;
  bool is_held_for(const AttemptKey& attempt) const;

  /// Lets the next task wait a moment for this home, and not make one of its own.
  void announce_return();

  /// Nothing in it is needed any more. The pool keeps `pool_size` homes for agents, and one for checks.
  void give_back(std::size_t pool_size);

  /// Gets a file or folder out of the way at once. `tidy_worktrees` removes it.
  void discard(const fs::path& path) const;

private:
  void leave();

  fs::path m_root;
  fs::path m_path;
  bool m_occupied = true;
};

/// A home that no job is working in.
struct IdleHome {
  enum class State { pooled, held, leftover };

  fs::path path;
  State state = State::leftover;
  std::string run_id; ///< Of its holder.
};

/// Those in the pool, or in a run's folder of tasks. One is held while its attempt runs, and if that ended without
/// keeping its files.
std::vector<IdleHome> idle_homes(Engine& engine, const fs::path& folder);

/// Moves a home to the trash, unless a job has taken it since it was listed.
void discard_home(const fs::path& root, const IdleHome& home);

void empty_trash(const fs::path& root, const std::stop_token& stop);

/// In the background, frees or removes what a crash left in the pool and in the run's folder, and empties the trash.
void tidy_worktrees(Engine& engine, const core::Run& run);

/// For a run that has been deleted. Only with `force` do those go that hold the only copy of some work.
void drop_worktrees(Engine& engine, const core::Run& run, bool force);

} // namespace agentd::engine
