#include "agentd/github/pull_request.hpp"

#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

namespace agentd::github {
namespace {

PullRequest read_pull_request(const Json& item) {
  const Json& base = member(item, "base");
  const Json& source = member(item, "head");
  if (!member(item, "number").is_number_integer() || text_member(source, "sha").empty()) {
    throw Error(ErrorKind::unavailable, "github_failed", "GitHub's answer is not a pull request");
  }
  return {.number = item["number"].get<std::int64_t>(),
          .url = printable_line(text_member(item, "html_url")),
          .title = text_member(item, "title"),
          .body = text_member(item, "body"),
          .state = member(item, "merged_at").is_null() ? text_member(item, "state") : "merged",
          .base_branch = text_member(base, "ref"),
          .base_commit = text_member(base, "sha"),
          .head_branch = text_member(source, "ref"),
          .head_commit = text_member(source, "sha"),
          .head_repo = text_member(member(source, "repo"), "full_name")};
}

} // namespace

PullRequest pull_request(const Client& client, std::int64_t number) {
  const Json item = client.find(fmt::format("pulls/{}", number));
  if (item.is_null()) {
    throw not_found("unknown_pull_request", fmt::format("{} has no pull request #{} that gh's account can see",
                                                        client.repo().full_name(), number));
  }
  return read_pull_request(item);
}

std::optional<PullRequest> open_pull_request_from(const Client& client, const std::string& head) {
  const Json items = client.list("pulls?state=open&head=" + url_encoded(head));
  return items.empty() ? std::nullopt : std::optional(read_pull_request(items.front()));
}

PullRequest create_pull_request(const Client& client, const Json& fields) {
  return read_pull_request(client.send("POST", "pulls", fields));
}

} // namespace agentd::github
