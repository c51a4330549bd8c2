#include "agentd/github/comments.hpp"

#include "agentd/util/json.hpp"

#include <map>
#include <set>

namespace agentd::github {
namespace {

constexpr const char* k_threads_query = R"(query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } } pageInfo { hasNextPage endCursor } } } } })";

std::string key_of(std::string_view kind, const Json& id) {
  return id.is_null() ? "" : fmt::format("{}-{}", kind, id.dump());
}

std::string author_of(const Json& item) {
  return printable_line(text_member(member(item, "user"), "login"));
}

/// The keys of their first comments. Only GraphQL knows.
std::set<std::string> resolved_threads(const Client& client, std::int64_t number) {
  std::set<std::string> keys;
  for (Json after;;) {
    const Json data = client.graphql(k_threads_query, {{"number", number}, {"after", after}});
    const Json& threads = data.at("repository").at("pullRequest").at("reviewThreads");
    for (const Json& thread : threads.at("nodes")) {
      if (const Json& first = thread.at("comments").at("nodes"); thread.at("isResolved") == true && !first.empty()) {
        keys.insert("inline-" + text_member(first.front(), "fullDatabaseId"));
      }
    }
    const Json& page = threads.at("pageInfo");
    if (page.at("hasNextPage") != true || page.at("endCursor") == after) {
      return keys;
    }
    after = page.at("endCursor");
  }
}

} // namespace

Discussion discussion_of(const Client& client, std::int64_t number) {
  const Json reviews = client.list(fmt::format("pulls/{}/reviews", number));
  Discussion discussion;
  std::map<std::string, std::string> approved_at;
  std::set<std::string> drafts;
  for (const Json& review : reviews) {
    const std::string state = text_member(review, "state");
    if (state == "APPROVED") {
      approved_at[author_of(review)] = text_member(review, "submitted_at");
      std::erase(discussion.objectors, author_of(review));
    } else if (state == "CHANGES_REQUESTED") {
      append_new(discussion.objectors, {author_of(review)});
    } else if (state == "PENDING") {
      drafts.insert(key_of("review", member(review, "id")));
    }
  }

  const auto add = [&](std::string_view kind, const Json& item, const char* time, std::string settled) {
    Comment comment{.key = key_of(kind, item.at("id")),
                    .author = author_of(item),
                    .body = text_member(item, "body"),
                    .file = text_member(item, "path"),
                    .line = member(item, "line").is_number() ? item["line"].get<int>() : 0,
                    .thread = key_of(kind, member(item, "in_reply_to_id")),
                    .settled = std::move(settled)};
    if (const auto approval = approved_at.find(comment.author);
        approval != approved_at.end() && approval->second >= text_member(item, time)) {
      comment.settled = comment.author + " has since approved the pull request";
    }
    if (!trim(comment.body).empty() && !drafts.contains(comment.key) &&
        !drafts.contains(key_of("review", member(item, "pull_request_review_id")))) {
      discussion.comments.push_back(std::move(comment));
    }
  };
  for (const Json& review : reviews) {
    add("review", review, "submitted_at",
        text_member(review, "state") == "DISMISSED" ? "its review was dismissed" : "");
  }
  for (const Json& comment : client.list(fmt::format("issues/{}/comments", number))) {
    add("comment", comment, "created_at", "");
  }
  const Json on_lines = client.list(fmt::format("pulls/{}/comments", number));
  const auto resolved = on_lines.empty() ? std::set<std::string>() : resolved_threads(client, number);
  for (const Json& comment : on_lines) {
    const Json& first = member(comment, "in_reply_to_id").is_null() ? comment.at("id") : comment["in_reply_to_id"];
    add("inline", comment, "created_at", resolved.contains(key_of("inline", first)) ? "its thread was resolved" : "");
  }
  return discussion;
}

bool can_write(const Client& client, const std::string& login) {
  if (login.empty()) {
    return false;
  }
  // The role "maintain" is given as "write", and "triage" as "read".
  const Json answer = client.find(fmt::format("collaborators/{}/permission", url_encoded(login)));
  return contains({"admin", "write"}, text_member(answer, "permission"));
}

} // namespace agentd::github
