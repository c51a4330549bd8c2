#include "agentd/github/repo.hpp"

#include "agentd/util/error.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::github {
namespace {

std::string setting(const git::Git& git, const std::string& name) {
  return git.value_if_any({"config", "--get", name}).value_or("");
}

/// From a remote's URL in any of git's spellings.
std::optional<Repo> repo_at(std::string_view url) {
  static const RE2 form(
      R"((?:(?:https?|ssh|git|git\+ssh)://(?:[^/]*@)?(\w[\w.-]*)(?::\d+)?/|(?:[^/@]+@)?(\w[\w.-]*):/?))"
      R"((\w[\w.-]*)/(\.?[\w-][\w.-]*?)(?:\.git)?/?)");
  Repo repo;
  std::string scp_host;
  if (!RE2::FullMatch(std::string(trim(url)), form, &repo.host, &scp_host, &repo.owner, &repo.name)) {
    return std::nullopt;
  }
  repo.host = lower(repo.host + scp_host);
  // The last is the usual name of an SSH alias for a second account.
  if (repo.host == "ssh.github.com" || repo.host == "www.github.com" || repo.host.starts_with("github.com-")) {
    repo.host = "github.com";
  }
  return repo;
}

/// Those that name a host and a repository.
std::vector<Remote> hosted_remotes(const git::Git& git) {
  std::vector<Remote> remotes;
  for (const std::string& name : split(git.run({"remote"}), '\n')) {
    // `insteadOf` may expand a short form, or lead to a mirror.
    auto repo = repo_at(git.value_if_any({"remote", "get-url", "--", name}).value_or(""));
    repo = repo ? repo : repo_at(setting(git, "remote." + name + ".url"));
    if (repo) {
      remotes.push_back({name, *repo});
    }
  }
  if (remotes.empty()) {
    throw bad_input("no_remote", "this repository has no remote on GitHub; add one with `git remote add origin URL`");
  }
  return remotes;
}

const Remote* first_of(const std::vector<Remote>& remotes, const Strings& names) {
  for (const std::string& name : names) {
    if (const auto found = std::ranges::find(remotes, name, &Remote::name); found != remotes.end()) {
      return &*found;
    }
  }
  return nullptr;
}

} // namespace

Repo repo_named(std::string_view name, const std::string& default_host) {
  for (const std::string& prefix : {std::string(), "https://" + default_host + "/", std::string("https://")}) {
    if (const auto repo = repo_at(prefix + std::string(trim(name)))) {
      return *repo;
    }
  }
  throw bad_input("invalid_argument",
                  fmt::format(R"("{}" names no repository; write OWNER/NAME or HOST/OWNER/NAME)", head(name, 100)));
}

Remote base_remote(const git::Git& git) {
  const std::vector<Remote> remotes = hosted_remotes(git);
  for (const Remote& remote : remotes) {
    if (setting(git, "remote." + remote.name + ".gh-resolved") == "base") {
      return remote;
    }
  }
  const Remote* usual = first_of(remotes, {"upstream", "github", "origin"});
  return usual != nullptr ? *usual : remotes.front();
}

Remote push_remote(const git::Git& git, const std::string& named) {
  const std::vector<Remote> remotes = hosted_remotes(git);
  if (const Remote* found =
          first_of(remotes, named.empty() ? Strings{setting(git, "remote.pushDefault"), "origin"} : Strings{named})) {
    return *found;
  }
  if (!named.empty()) {
    throw bad_input("no_remote",
                    fmt::format(R"(there is no remote "{}" on GitHub; `git remote -v` lists them)", head(named, 100)));
  }
  return base_remote(git);
}

} // namespace agentd::github
