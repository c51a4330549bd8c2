#pragma once

#include "agentd/github/repo.hpp"
#include "agentd/util/json_fwd.hpp"

namespace agentd::github {

/// One repository's API, reached through the user's `gh` and its sign-in. Only `gh api` is used: what the other
/// commands take and print differs between releases.
///
/// A `path` is below the repository, such as "pulls/12". Calls throw `tool_missing`, `github_sign_in`,
/// `github_not_found`, `github_refused` or, for what may pass by itself, `github_failed`.
class Client {
public:
  Client(Repo repo, platform::Environment environment, std::stop_token stop);

  const Repo& repo() const { return m_repo; }

  Json get(const std::string& path) const;

  /// The same, or null if there is no such thing.
  Json find(const std::string& path) const;

  /// The items of every page. With a `key`, a page is an object that has them there.
  Json list(const std::string& path, const std::string& key = "") const;

  Json send(const std::string& method, const std::string& path, const Json& body) const;

  /// The reply's "data". The query is also given $owner and $name.
  Json graphql(const std::string& query, Json variables) const;

  /// For text of any size.
  void download(const std::string& path, const platform::OutputSink& sink) const;

private:
  std::string endpoint(const std::string& path) const;
  std::string call(const Strings& arguments, std::string input = "", const platform::OutputSink& sink = {}) const;

  Repo m_repo;
  platform::Environment m_environment;
  std::stop_token m_stop;
};

/// For a name in a path or a query. Slashes stay.
std::string url_encoded(std::string_view name);

} // namespace agentd::github
