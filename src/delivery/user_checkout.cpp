#include "agentd/delivery/user_checkout.hpp"

#include "agentd/git/clashes.hpp"

namespace agentd::delivery {
namespace {

constexpr const char* k_commit_worktree = "commit";

void require_unmoved(const git::Git& git, const Target& target) {
  if (git::resolve_commit(git, "refs/heads/" + target.branch) != target.commit ||
      (target.checkout && git::current_branch(git.in_folder(*target.checkout)) != target.branch)) {
    throw conflict(
        "target_moved",
        fmt::format("{} moved while the run was being landed; nothing was changed, so land again", target.branch));
  }
}

void move_ref(const git::Git& user, const Target& target, const std::string& commit) {
  user.run({"update-ref", "-m", "agentd land", "refs/heads/" + target.branch, commit, target.commit});
}

void run_commit(const git::Git& git, const std::string& message) {
  const auto result = git.attempt({"commit", "--quiet", "--cleanup=whitespace", "--file=-"}, message);
  if (!result.succeeded()) {
    throw conflict("commit_refused", fmt::format("git commit {}, so nothing was landed:\n{}", result.describe(),
                                                 tail(trim(result.out + result.err), 3000)));
  }
}

/// Hooks run in the checkout, where their tools are installed. An index of its own keeps what the user has staged out
/// of the commit.
std::string commit_in_checkout(const git::Git& git, const Target& target, const std::string& tree,
                               const std::string& message, const fs::path& scratch) {
  git.attempt({"update-index", "-q", "--refresh"});
  git.run({"read-tree", "-m", "-u", target.commit, tree});
  const git::Git separate = git.with_variable("GIT_INDEX_FILE", scratch / "index");
  separate.run({"read-tree", tree});
  run_commit(separate, message);
  // A hook may have reformatted files and staged them.
  if (const Strings restaged = git.records({"diff-tree", "-r", "-z", "--name-only", tree, "HEAD"}); !restaged.empty()) {
    reset_in_index(git, restaged);
  }
  return git.value({"rev-parse", "HEAD"});
}

std::string commit_elsewhere(const git::Git& user, const Target& target, const std::string& tree,
                             const std::string& message, const fs::path& scratch) {
  // A relative hooks folder, such as husky's, is often not tracked and would be missing from a new worktree.
  const std::string hooks = user.value({"rev-parse", "--path-format=absolute", "--git-path", "hooks"});
  const git::Git quiet = user.with_setting("core.hooksPath", "/dev/null");
  const fs::path folder = scratch / k_commit_worktree;
  quiet.run({"worktree", "add", "--quiet", "--detach", folder, target.commit});
  std::string commit;
  try {
    const git::Git git = user.in_folder(folder).with_setting("core.hooksPath", hooks);
    git.run({"read-tree", "--reset", "-u", tree});
    run_commit(git, message);
    commit = git.value({"rev-parse", "HEAD"});
  } catch (const Error&) {
    remove_commit_worktree(quiet, scratch);
    throw;
  }
  remove_commit_worktree(quiet, scratch);
  move_ref(user, target, commit);
  return commit;
}

} // namespace

void require_no_clash(const fs::path& checkout, const std::vector<core::Change>& changes, const Strings& uncommitted) {
  const Strings clashes = git::find_clashes(checkout, changes, uncommitted);
  if (!clashes.empty()) {
    throw conflict("checkout_clash",
                   fmt::format("nothing was changed: the run would overwrite uncommitted work in {}. Commit, "
                               "stash or move that, then land again",
                               join_some(clashes, 20)));
  }
}

void fast_forward(const git::Git& user, const Target& target, const std::string& commit) {
  require_unmoved(user, target);
  if (!target.checkout) {
    move_ref(user, target, commit);
    return;
  }
  user.in_folder(*target.checkout)
      .with_variable("GIT_REFLOG_ACTION", "agentd land")
      .run({"merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", commit});
}

std::string commit_as_user(const git::Git& user, const Target& target, const std::string& tree,
                           const std::string& message, const fs::path& scratch) {
  require_unmoved(user, target);
  return target.checkout ? commit_in_checkout(user.in_folder(*target.checkout), target, tree, message, scratch)
                         : commit_elsewhere(user, target, tree, message, scratch);
}

void reset_in_index(const git::Git& git, const Strings& paths) {
  git.with_variable("GIT_LITERAL_PATHSPECS", "1")
      .run({"reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", "HEAD"}, git::nul_separated(paths));
}

void remove_commit_worktree(const git::Git& git, const fs::path& scratch) {
  // The second --force is for one that was still being made, which git keeps locked.
  git.attempt({"worktree", "remove", "--force", "--force", scratch / k_commit_worktree});
}

} // namespace agentd::delivery
