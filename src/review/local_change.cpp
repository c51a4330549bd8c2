#include "agentd/git/repository.hpp"
#include "agentd/review/change.hpp"
#include "agentd/util/error.hpp"

namespace agentd::review {
namespace {

bool is_shallow(const git::Git& git) {
  return git.value({"rev-parse", "--is-shallow-repository"}) == "true";
}

constexpr const char* k_shallow_advice = "this clone is shallow, so fetch the rest with `git fetch --unshallow`";

std::string commit_of(const git::Git& git, const std::string& revision) {
  // To git, a leading ^ negates and is printed back.
  const auto commit = revision.starts_with('^') ? std::nullopt : git::resolve_commit(git, revision);
  if (!commit) {
    throw bad_input("unknown_revision", fmt::format(R"("{}" is not a branch, tag or commit here)", head(revision, 80)));
  }
  return *commit;
}

/// Such as refs/heads/topic, or "".
std::string ref_named(const git::Git& git, const std::string& revision) {
  return git.value_if_any({"rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision})
      .value_or("");
}

/// The main branch as it is here and on the remotes, since any of them may be behind.
Strings main_branches(const git::Git& git) {
  Strings names;
  for (const std::string remote : {"refs/remotes/upstream/", "refs/remotes/origin/"}) {
    if (const std::string ref = ref_named(git, remote + "HEAD"); ref.starts_with(remote)) {
      names.push_back(ref.substr(remote.size()));
    }
  }
  append_new(names, {"main", "master", "trunk"});
  for (const std::string& name : names) {
    Strings refs = {"refs/heads/" + name, "refs/remotes/upstream/" + name, "refs/remotes/origin/" + name};
    std::erase_if(refs, [&](const std::string& ref) { return !git::resolve_commit(git, ref); });
    if (!refs.empty()) {
      return refs;
    }
  }
  throw bad_input("no_main_branch", "there is no main branch to compare with; name one with --base, or give a range");
}

std::string where_it_forked(const git::Git& git, const std::string& revision, const std::string& target) {
  const std::string commit = commit_of(git, revision);
  Strings targets = target.empty() ? main_branches(git) : Strings{commit_of(git, target)};
  std::erase(targets, ref_named(git, revision));
  return targets.empty() ? commit
                         : fork_point(git, commit, targets,
                                      fmt::format("{} and {}", revision, target.empty() ? "the main branch" : target));
}

Change one_commit(const git::Git& git, const std::string& revision) {
  const std::string commit = commit_of(git, revision);
  const auto parent = git::resolve_commit(git, commit + "^");
  if (!parent && is_shallow(git)) {
    throw bad_input("no_merge_base", fmt::format("the parent of {} is missing: {}", revision, k_shallow_advice));
  }
  return {.name = "the commit " + commit.substr(0, 10), .base = parent.value_or(""), .head = commit};
}

/// Both forms mean the commits that only the right side has. The plain difference of the two ends would also show
/// what the left has gained since, as if the change had undone it.
Change range(const git::Git& git, const std::string& text, std::size_t dots) {
  const auto or_head = [](const std::string& side) { return side.empty() ? "HEAD" : side; };
  const std::string left = or_head(text.substr(0, dots));
  const std::string right = or_head(text.substr(dots + (text.compare(dots, 3, "...") == 0 ? 3 : 2)));
  const Strings targets = {commit_of(git, left)};
  const std::string commit = commit_of(git, right);
  return {.name = text, .base = fork_point(git, commit, targets, left + " and " + right), .head = commit};
}

Change present_work(const git::Git& git, const std::string& target) {
  const std::string branch = git::current_branch(git);
  Change change{.name = branch.empty() ? "HEAD" : branch,
                .head = git::resolve_commit(git, "HEAD").value_or(""),
                .with_uncommitted = !git::uncommitted_paths(git).empty()};
  change.base = change.head.empty() ? "" : where_it_forked(git, "HEAD", target);
  if (change.with_uncommitted) {
    change.name = change.base == change.head ? "the uncommitted work on " + change.name
                                             : change.name + " with its uncommitted work";
  }
  return change;
}

} // namespace

std::string fork_point(const git::Git& git, const std::string& head, const Strings& targets, const std::string& what) {
  Strings arguments = {"merge-base", head};
  arguments.insert(arguments.end(), targets.begin(), targets.end());
  const auto commit = git.value_if_any(arguments);
  if (!commit) {
    throw bad_input("no_merge_base", fmt::format("{} have no commit in common{}", what,
                                                 is_shallow(git) ? std::string(": ") + k_shallow_advice : ""));
  }
  return *commit;
}

Change local_change(const git::Git& git, const std::string& text, const std::string& target) {
  if (text.empty()) {
    return present_work(git, target);
  }
  const std::size_t dots = text.find("..");
  if (dots != std::string::npos || text.ends_with("^!")) {
    if (!target.empty()) {
      throw bad_input("invalid_argument", "a range has its own start, so it takes no base");
    }
    return dots == std::string::npos ? one_commit(git, text.substr(0, text.size() - 2)) : range(git, text, dots);
  }
  Change change{.name = text, .base = where_it_forked(git, text, target), .head = commit_of(git, text)};
  const std::string ref = text == "HEAD" ? "" : ref_named(git, text);
  const bool is_branch = ref.starts_with("refs/heads/") || ref.starts_with("refs/remotes/");
  return change.base == change.head && !is_branch && target.empty() ? one_commit(git, text) : change;
}

} // namespace agentd::review
