#pragma once

#include "agentd/github/client.hpp"

#include <cstdint>

// What people say on a pull request.
namespace agentd::github {

/// A review's text, a comment in the conversation, or one on a line.
struct Comment {
  std::string key; ///< Such as "inline-123": unique in its pull request.
  std::string author;
  std::string body;
  std::string file;
  int line = 0;
  std::string thread;  ///< For a reply on a line, the key of the comment that it answers.
  std::string settled; ///< Why it asks for nothing any more, or "".
};

struct Discussion {
  std::vector<Comment> comments;
  Strings objectors; ///< Those whose standing review requests changes.
};

Discussion discussion_of(const Client& client, std::int64_t number);

/// Throws if GitHub does not say. A comment's `author_association` cannot tell: a member may only be able to read.
bool can_write(const Client& client, const std::string& login);

} // namespace agentd::github
