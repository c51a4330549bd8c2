#pragma once

#include "agentd/git/git.hpp"

// Which commits a user means by what they give to `agentd review`.
namespace agentd::review {

struct Change {
  std::string name; ///< For the run's title. None of it is the author's text.
  std::string base; ///< "" before a repository's first commit.
  std::string head;
  bool with_uncommitted = false; ///< The checkout's files, on top of `head`, are part of it.
  bool is_pull_request = false;
  std::string description; ///< A pull request's title and body.
};

/// A range, a branch or a commit; for "", the checked-out branch with its uncommitted work. `target` is what a branch
/// is compared with, by default the repository's main branch.
Change local_change(const git::Git& git, const std::string& text, const std::string& target);

/// Where `head` left the history of `target`. Throws `no_merge_base`, naming `what`.
std::string fork_point(const git::Git& git, const std::string& head, const Strings& targets, const std::string& what);

/// The pull request that a number or URL names, with its commits fetched; nothing if the text names none.
std::optional<Change> pull_request_change(const git::Git& git, const std::string& text,
                                          const platform::Environment& environment, const std::stop_token& stop);

} // namespace agentd::review
