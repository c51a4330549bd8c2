#pragma once

#include "agentd/core/audit.hpp"
#include "agentd/git/repository.hpp"

namespace agentd::git {

struct Merge {
  std::string tree;
  Strings conflicts;
};

/// agentd's own git directory for one run. It shares the repository's objects and nothing else: its filter,
/// line-ending and exclude settings were copied when the run opened, so nothing that an agent edits can bend it.
class Shadow {
public:
  static Shadow create(const fs::path& folder, const Repository& repository, const platform::Environment& environment);
  Shadow(fs::path folder, const Repository& repository, const platform::Environment& environment);

  const Git& git() const { return m_git; }
  const fs::path& folder() const { return m_folder; }

  /// The same for two runs that write the same files for a commit.
  std::string settings_digest() const;

  std::string empty_tree() const;
  std::string tree_of(const std::string& commit) const;
  bool is_ancestor(const std::string& ancestor, const std::string& commit) const;

  /// A commit by agentd, whatever identity the user has or lacks.
  std::string commit(const std::string& tree, const Strings& parents, const std::string& message) const;

  std::vector<core::Change> diff(const std::string& from, const std::string& to) const;

  Strings files(const std::string& tree) const;
  Strings submodules(const std::string& tree) const;

  /// A patch of at most `limit` bytes, and whether it was cut.
  std::pair<std::string, bool> patch(const std::string& from, const std::string& to, std::size_t limit) const;

  /// Merges two commits without a checkout.
  Merge merge(const std::string& ours, const std::string& theirs) const;

  /// Applies to `tree` what changed from `base` to its descendant `commit`.
  Merge apply(const std::string& base, const std::string& commit, const std::string& tree) const;

  /// `tree` with these changed paths as they are in `original`.
  std::string revert_paths(const std::string& tree, const std::string& original, const Strings& paths) const;

  /// Those of the symlinks at these paths that lead out of the tree or into ".git".
  Strings escaping_symlinks(const std::string& tree, const Strings& links) const;

  /// Makes `folder` a git checkout at `commit` for an agent. Its git directory is private and borrows the
  /// repository's objects, so the agent's commits, settings and hooks never reach the user's.
  void attach_private_git(const fs::path& folder, const fs::path& git_folder, const std::string& commit) const;

private:
  fs::path m_folder;
  Repository m_repository;
  Git m_git;
};

} // namespace agentd::git
