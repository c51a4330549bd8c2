#pragma once

#include "agentd/git/git.hpp"

// Which repository on GitHub a git remote stands for.
namespace agentd::github {

struct Repo {
  std::string host;
  std::string owner;
  std::string name;

  /// "HOST/OWNER/NAME"
  std::string full_name() const { return fmt::format("{}/{}/{}", host, owner, name); }
};

/// From "[HOST/]OWNER/NAME" or a URL. Throws `invalid_argument`.
Repo repo_named(std::string_view name, const std::string& default_host);

struct Remote {
  std::string name;
  Repo repo;
};

/// The remote that pull requests go to: the one chosen with `gh repo set-default`, else "upstream", "github", "origin"
/// or the first. Throws `no_remote`.
Remote base_remote(const git::Git& git);

/// The remote that branches go to: the named one, else `remote.pushDefault`, "origin" or the base remote. Throws
/// `no_remote`.
Remote push_remote(const git::Git& git, const std::string& named);

} // namespace agentd::github
