#include "agentd/git/repository.hpp"
#include "agentd/github/pull_request.hpp"
#include "agentd/review/change.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/error.hpp"

#include <re2/re2.h>

namespace agentd::review {
namespace {

/// Digits that are fewer are a number even if some commit's id starts with them.
constexpr std::size_t k_shortest_commit_id = 7;

struct Address {
  github::Remote remote;
  std::int64_t number = 0;
};

/// A URL only chooses among the user's remotes, so that it cannot send `gh` or git anywhere else.
github::Remote remote_at(const git::Git& git, const std::string& url) {
  const std::string wanted = github::repo_named(url, "").full_name();
  const github::Remote base = github::base_remote(git);
  for (const github::Remote& remote : {base, github::push_remote(git, "")}) {
    if (lower(remote.repo.full_name()) == lower(wanted)) {
      return remote;
    }
  }
  throw bad_input("other_repository",
                  fmt::format("that pull request is in {}, but this is a clone of {}", wanted, base.repo.full_name()));
}

std::optional<Address> address_in(const git::Git& git, const std::string& text) {
  static const RE2 number_form(R"(#?(\d{1,10}))");
  static const RE2 url_form(R"(((?i:https?)://[^/]+/[^/]+/[^/]+)/pull/(\d{1,10})(?:[/?#].*)?)");
  std::string digits;
  if (std::string repository; RE2::FullMatch(text, url_form, &repository, &digits)) {
    return Address{remote_at(git, lower(repository)), std::stoll(digits)};
  }
  if (!RE2::FullMatch(text, number_form, &digits) ||
      (text.size() >= k_shortest_commit_id && git::resolve_commit(git, text))) {
    return std::nullopt;
  }
  return Address{github::base_remote(git), std::stoll(digits)};
}

/// The commits of the head and of what it is to be merged into. No ref stays: the run's own will hold them.
std::pair<std::string, std::string> fetch(const git::Git& git, const std::string& remote,
                                          const github::PullRequest& pull) {
  static const RE2 commit_id("[0-9a-f]{40,64}");
  // Once it is merged, the branch has the head itself.
  const std::string target = pull.state != "open" && RE2::FullMatch(pull.base_commit, commit_id)
                                 ? pull.base_commit
                                 : "refs/heads/" + pull.base_branch;
  const std::string prefix = "refs/agentd/fetching-" + random_token().substr(0, 16);
  const std::string head_ref = prefix + "/head";
  const std::string target_ref = prefix + "/target";
  const platform::ProcessResult fetched =
      git.attempt({"fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules",
                   "--no-auto-maintenance", "--refmap=", "--", remote,
                   fmt::format("refs/pull/{}/head:{}", pull.number, head_ref), target + ":" + target_ref});
  const auto head = git::resolve_commit(git, head_ref);
  const auto base = git::resolve_commit(git, target_ref);
  git::set_refs(git, {{head_ref, ""}, {target_ref, ""}});
  if (!fetched.succeeded() || !head || !base) {
    throw Error(ErrorKind::unavailable, "fetch_failed",
                fmt::format("pull request #{} could not be fetched from {}: {}", pull.number, remote,
                            tail(trim(fetched.err), 2000)));
  }
  return {*head, *base};
}

} // namespace

std::optional<Change> pull_request_change(const git::Git& git, const std::string& text,
                                          const platform::Environment& environment, const std::stop_token& stop) {
  const auto address = address_in(git, text);
  if (!address) {
    return std::nullopt;
  }
  const github::PullRequest pull =
      github::pull_request(github::Client(address->remote.repo, environment, stop), address->number);
  const auto [head, target] = fetch(git, address->remote.name, pull);
  const std::string name = fmt::format("pull request #{}", address->number);
  return Change{.name = name,
                .base = fork_point(git, head, {target}, name + " and its base branch"),
                .head = head,
                .is_pull_request = true,
                .description = pull.title + "\n\n" + pull.body};
}

} // namespace agentd::review
