#pragma once

#include "agentd/github/client.hpp"

#include <cstdint>

namespace agentd::github {

/// Its title and body are anybody's text.
struct PullRequest {
  std::int64_t number = 0;
  std::string url;
  std::string title;
  std::string body;
  std::string state; ///< "open", "closed" or "merged".
  std::string base_branch;
  std::string base_commit;
  std::string head_branch;
  std::string head_commit; ///< The base repository has it as refs/pull/NUMBER/head.
  std::string head_repo;   ///< "OWNER/NAME", or "" if that fork has been deleted.
};

/// Throws `unknown_pull_request`.
PullRequest pull_request(const Client& client, std::int64_t number);

/// The open one from `head`, which is "OWNER:BRANCH".
std::optional<PullRequest> open_pull_request_from(const Client& client, const std::string& head);

/// `fields` are those of GitHub's API.
PullRequest create_pull_request(const Client& client, const Json& fields);

} // namespace agentd::github
