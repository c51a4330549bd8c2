#pragma once

#include "agentd/core/audit.hpp"
#include "agentd/git/repository.hpp"

// How `land` writes to the user's checkouts and branches.
namespace agentd::delivery {

/// A branch that is about to move.
struct Target {
  std::string branch;
  std::string commit;
  std::optional<fs::path> checkout; ///< Where it is checked out.
};

/// Throws `checkout_clash`, naming the files, if the changes would overwrite any of `uncommitted`, or an ignored file.
void require_no_clash(const fs::path& checkout, const std::vector<core::Change>& changes, const Strings& uncommitted);

/// Moves the branch to a descendant, and its checkout with it.
void fast_forward(const git::Git& user, const Target& target, const std::string& commit);

/// Commits `tree` on the branch with the user's identity, hooks and signing, and returns the commit. If git or a hook
/// refuses, nothing has changed. `scratch` is a folder to work in.
std::string commit_as_user(const git::Git& user, const Target& target, const std::string& tree,
                           const std::string& message, const fs::path& scratch);

/// Gives these paths HEAD's entries in the index, and leaves their files alone. There must be at least one.
void reset_in_index(const git::Git& git, const Strings& paths);

/// Removes the linked worktree that `commit_as_user` makes in `scratch` for a branch that is not checked out.
void remove_commit_worktree(const git::Git& git, const fs::path& scratch);

} // namespace agentd::delivery
