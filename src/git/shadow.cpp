#include "agentd/git/shadow.hpp"

#include "agentd/git/seal.hpp"
#include "agentd/util/crypto.hpp"

#include <algorithm>
#include <set>

namespace agentd::git {
namespace {

constexpr const char* k_user_refs = "user-refs";

/// One record of `git diff-tree -z`.
struct RawChange {
  std::string old_mode;
  std::string new_mode;
  std::string old_object;
  std::string path;
};

std::vector<RawChange> raw_diff(const Git& git, const std::string& from, const std::string& to) {
  const Strings records = git.records({"diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to});
  std::vector<RawChange> changes;
  for (std::size_t at = 0; at + 1 < records.size(); at += 2) {
    const Strings fields = split(records[at].substr(1), ' ');
    changes.push_back({fields.at(0), fields.at(1), fields.at(2), records[at + 1]});
  }
  return changes;
}

core::EntryType type_of(const std::string& mode) {
  if (mode == "160000") {
    return core::EntryType::repository;
  }
  return mode == "120000" ? core::EntryType::symlink : core::EntryType::file;
}

platform::Environment without_git_settings(platform::Environment environment) {
  environment.unset_prefix("GIT_CONFIG");
  environment.unset_prefix("GIT_AUTHOR_");
  environment.unset_prefix("GIT_COMMITTER_");
  environment.unset("GIT_DIFF_OPTS");
  environment.set("GIT_CONFIG_GLOBAL", "/dev/null");
  environment.set("GIT_CONFIG_NOSYSTEM", "1");
  environment.set("GIT_ATTR_NOSYSTEM", "1");
  environment.set("LC_ALL", "C");
  return environment;
}

std::string config_entry(const std::string& key, const std::string& value) {
  const auto quoted = [](const std::string& text) {
    return '"' + replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n") + '"';
  };
  const auto first = key.find('.');
  const auto last = key.rfind('.');
  const std::string subsection = first == last ? "" : " " + quoted(key.substr(first + 1, last - first - 1));
  return fmt::format("[{}{}]\n\t{} = {}\n", key.substr(0, first), subsection, key.substr(last + 1), quoted(value));
}

std::string copied_config(const Git& user, const Repository& repository) {
  const std::string format = user.value({"rev-parse", "--show-object-format"});
  std::string config = config_entry("core.repositoryformatversion", format == "sha1" ? "0" : "1") +
                       (format == "sha1" ? "" : config_entry("extensions.objectformat", format)) +
                       config_entry("lfs.storage", repository.common_dir / "lfs");
  const auto found = user.attempt(
      {"config", "--null", "--get-regexp", R"(^(filter\.|lfs\.|core\.(autocrlf|eol|filemode|symlinks|ignorecase)$))"});
  for (const std::string& entry : split(found.out, '\0')) {
    const auto newline = entry.find('\n');
    config += config_entry(entry.substr(0, newline), newline == std::string::npos ? "true" : entry.substr(newline + 1));
  }
  static const std::vector<std::pair<const char*, const char*>> fixed = {
      {"core.excludesFile", "/dev/null"}, {"core.attributesFile", "/dev/null"},
      {"core.quotePath", "false"},        {"core.safecrlf", "false"},
      {"core.fsync", "objects"},          {"gc.auto", "0"},
      {"lfs.skipDownloadErrors", "true"}, {"user.name", "agentd"},
      {"user.email", "agentd@localhost"}};
  for (const auto& [key, value] : fixed) {
    config += config_entry(key, value);
  }
  return config;
}

} // namespace

Shadow Shadow::create(const fs::path& folder, const Repository& repository, const platform::Environment& environment) {
  const Git user = Git::quiet(repository.checkout, environment);
  const auto user_and_local = [&](const char* setting, const char* usual_name, const char* local_name) {
    const fs::path usual = environment.config_home() / "git" / usual_name;
    const fs::path file = repository.checkout / user.value_if_any({"config", "--path", setting}).value_or(usual);
    return (fs::is_regular_file(file) ? platform::read_file(file).value_or("") : "") + "\n" +
           platform::read_file(repository.common_dir / "info" / local_name).value_or("");
  };
  platform::remove_tree(folder);
  fs::create_directories(folder / "refs");
  platform::write_file(folder / "HEAD", "ref: refs/heads/unborn\n");
  platform::write_file(folder / "config", copied_config(user, repository) + config_entry("core.bare", "true"));
  platform::write_file(folder / "info/exclude", user_and_local("core.excludesFile", "ignore", "exclude"));
  platform::write_file(folder / "info/attributes", user_and_local("core.attributesFile", "attributes", "attributes"));
  if (const auto shallow = platform::read_file(repository.common_dir / "shallow")) {
    platform::write_file(folder / "shallow", *shallow);
  }
  // For agents' checkouts: builds ask `git describe`, and reviewers compare with branches.
  platform::write_file(folder / k_user_refs, user.run({"for-each-ref", "--format=%(objectname) %(refname)",
                                                       "refs/heads", "refs/remotes", "refs/tags"}));
  return {folder, repository, environment};
}

Shadow::Shadow(fs::path folder, const Repository& repository, const platform::Environment& environment)
    : m_folder(std::move(folder)), m_repository(repository),
      m_git(Git::quiet(m_folder, without_git_settings(environment))
                .with_variable("GIT_DIR", m_folder)
                .with_variable("GIT_OBJECT_DIRECTORY", repository.common_dir / "objects")) {}

std::string Shadow::settings_digest() const {
  return sha256_hex(platform::read_file(m_folder / "config").value_or("") +
                    platform::read_file(m_folder / "info/attributes").value_or(""));
}

std::string Shadow::empty_tree() const {
  return m_git.value({"mktree"});
}

std::string Shadow::tree_of(const std::string& commit) const {
  return m_git.value({"rev-parse", commit + "^{tree}"});
}

bool Shadow::is_ancestor(const std::string& ancestor, const std::string& commit) const {
  return m_git.attempt({"merge-base", "--is-ancestor", ancestor, commit}).succeeded();
}

std::string Shadow::commit(const std::string& tree, const Strings& parents, const std::string& message) const {
  Strings arguments = {"commit-tree", tree};
  for (const std::string& parent : parents) {
    arguments.insert(arguments.end(), {"-p", parent});
  }
  return m_git.value(arguments, replace_all(message, std::string(1, '\0'), "") + "\n");
}

std::vector<core::Change> Shadow::diff(const std::string& from, const std::string& to) const {
  std::vector<core::Change> changes;
  for (const RawChange& raw : from == to ? std::vector<RawChange>() : raw_diff(m_git, from, to)) {
    if (raw.new_mode == "000000") {
      changes.push_back({raw.path, core::ChangeKind::deleted, type_of(raw.old_mode)});
    } else {
      const bool became_repository = raw.new_mode == "160000" && raw.old_mode != raw.new_mode;
      const bool added = raw.old_mode == "000000" || became_repository;
      changes.push_back(
          {raw.path, added ? core::ChangeKind::added : core::ChangeKind::modified, type_of(raw.new_mode)});
    }
  }
  return changes;
}

Strings Shadow::files(const std::string& tree) const {
  return m_git.records({"ls-tree", "-r", "--name-only", "-z", tree});
}

Strings Shadow::submodules(const std::string& tree) const {
  Strings paths;
  for (const std::string& entry : m_git.records({"ls-tree", "-r", "-d", "-z", tree})) {
    if (entry.starts_with("160000")) {
      paths.push_back(entry.substr(entry.find('\t') + 1));
    }
  }
  return paths;
}

std::pair<std::string, bool> Shadow::patch(const std::string& from, const std::string& to, std::size_t limit) const {
  return m_git.run_limited({"diff-tree", "-r", "-p", "-M", "--no-ext-diff", "--no-textconv", from, to}, limit);
}

Merge Shadow::merge(const std::string& ours, const std::string& theirs) const {
  const auto result = m_git.attempt({"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs});
  const Strings records = split(result.out, '\0');
  if (records.empty() || result.ending != platform::Ending::exited || result.code > 1) {
    throw Error(ErrorKind::unavailable, "git_failed", "git merge-tree, which needs git 2.38, failed: " + result.err);
  }
  Merge merge{records.front(), {records.begin() + 1, records.end()}};
  if (result.code == 1 && merge.conflicts.empty()) {
    merge.conflicts = {"a renamed folder"};
  }
  return merge;
}

Merge Shadow::apply(const std::string& base, const std::string& commit, const std::string& tree) const {
  // This merge-tree cannot be told the merge base, so the tree gets a commit whose parent is that base.
  return merge(this->commit(tree, {base}, "The other side of a merge"), commit);
}

std::string Shadow::revert_paths(const std::string& tree, const std::string& original, const Strings& paths) const {
  const std::set<std::string> wanted(paths.begin(), paths.end());
  Strings entries;
  for (const RawChange& raw : raw_diff(m_git, original, tree)) {
    if (wanted.contains(raw.path)) {
      entries.push_back(fmt::format("{} {}\t{}", raw.old_mode, raw.old_object, raw.path));
    }
  }
  const platform::TemporaryFolder scratch(m_folder);
  const Git git = m_git.with_variable("GIT_INDEX_FILE", scratch.path() / "index");
  git.run({"read-tree", tree});
  git.run({"update-index", "--replace", "-z", "--index-info"}, nul_separated(entries));
  return git.value({"write-tree"});
}

Strings Shadow::escaping_symlinks(const std::string& tree, const Strings& links) const {
  Strings escaping;
  for (const std::string& link : links) {
    const std::string object = tree + ":" + link;
    const std::string target = m_git.run({"cat-file", "blob", object});
    const auto resolved = core::resolve_inside((fs::path(link).parent_path() / target).string());
    // Read alone, a target can look harmless and still leave by way of another link.
    if (!resolved || contains(split(lower(*resolved), '/'), ".git") ||
        m_git.run({"cat-file", "--batch-check", "--follow-symlinks", "-z"}, nul_separated({object}))
            .starts_with("symlink ")) {
      escaping.push_back(link);
    }
  }
  return escaping;
}

void Shadow::attach_private_git(const fs::path& folder, const fs::path& git_folder, const std::string& commit) const {
  fs::create_directories(git_folder / "refs/heads");
  platform::write_file(git_folder / "HEAD", commit + "\n");
  const fs::path alternates = git_folder / "objects/info/alternates";
  platform::write_file(alternates, (m_repository.common_dir / "objects").string() + "\n");
  // Git LFS finds the repository's objects by way of the alternates, and writes new ones here.
  platform::write_file(git_folder / "config", platform::read_file(m_folder / "config").value_or("") +
                                                  config_entry("core.bare", "false") +
                                                  config_entry("lfs.storage", git_folder / "lfs"));
  platform::write_file(git_folder / k_checkout_marker, m_repository.checkout.string());
  fs::copy(m_folder / "info", git_folder / "info");
  if (hidden_by_seal(*this)) {
    m_git.with_variable("GIT_DIR", git_folder)
        .with_variable("GIT_OBJECT_DIRECTORY", git_folder / "objects")
        .run({"repack", "-a", "-q", "-n"});
    fs::remove(alternates);
  } else {
    fs::copy(m_folder / k_user_refs, git_folder / "packed-refs");
  }
  if (fs::exists(m_folder / "shallow")) {
    fs::copy(m_folder / "shallow", git_folder / "shallow");
  }
  platform::write_file(folder / ".git", "gitdir: " + git_folder.string() + "\n");
}

} // namespace agentd::git
