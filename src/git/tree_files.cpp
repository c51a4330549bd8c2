#include "agentd/git/tree_files.hpp"

#include "agentd/git/clashes.hpp"

#include <algorithm>

namespace agentd::git {
namespace {

std::string whole_output(const Git& git, const Strings& arguments, std::size_t limit, const std::string& what) {
  auto [bytes, truncated] = git.run_limited(arguments, limit);
  if (truncated) {
    throw Error(ErrorKind::too_large, "too_large",
                fmt::format("{} is larger than {} bytes; `agentd artefacts --save FOLDER` has no limit", what, limit));
  }
  return std::move(bytes);
}

} // namespace

std::vector<TreeFile> TreeFiles::list() const {
  std::vector<TreeFile> files;
  for (const std::string& record : m_shadow.git().records({"ls-tree", "-r", "-l", "-z", m_tree})) {
    const std::size_t tab = record.find('\t');
    if (const Strings fields = split(record.substr(0, tab), ' '); fields.at(1) == "blob") {
      files.push_back({record.substr(tab + 1), std::stoull(fields.at(3)), fields[0] == "120000"});
    }
  }
  return files;
}

std::string TreeFiles::read(const std::string& path, std::size_t limit) const {
  const std::string name = m_tree + ":" + core::resolve_inside(path).value_or("");
  if (m_shadow.git().value_if_any({"cat-file", "-t", name}) != "blob") {
    throw not_found("unknown_file", fmt::format(R"(the run has no file "{}" in that tree)", head(path, 200)));
  }
  return whole_output(m_shadow.git(), {"cat-file", "blob", name}, limit, path);
}

/// Only the attributes in a git directory outrank those in the tree.
Git TreeFiles::verbatim_git(const platform::TemporaryFolder& scratch) const {
  fs::create_directory(scratch.path() / "refs");
  for (const char* name : {"HEAD", "config"}) {
    fs::copy(m_shadow.folder() / name, scratch.path() / name);
  }
  platform::write_file(scratch.path() / "info/attributes", k_verbatim_attributes);
  return m_shadow.git().with_variable("GIT_DIR", scratch.path());
}

std::string TreeFiles::zip(std::size_t limit) const {
  const platform::TemporaryFolder scratch(m_shadow.folder());
  return whole_output(verbatim_git(scratch), {"archive", "--format=zip", m_tree}, limit, "the zip file");
}

SavedFiles TreeFiles::save(const fs::path& folder) const {
  const platform::TemporaryFolder scratch(m_shadow.folder());
  const Git git = verbatim_git(scratch)
                      .in_folder(folder)
                      .with_variable("GIT_WORK_TREE", folder)
                      .with_setting("core.filemode", "false");
  const std::vector<TreeFile> files = list();
  Strings links;
  for (const TreeFile& file : files) {
    if (file.is_link) {
      links.push_back(file.path);
    }
  }
  SavedFiles saved{.skipped = m_shadow.escaping_symlinks(m_tree, links)};
  git.run({"read-tree", m_tree});
  git.run({"update-index", "-q", "--ignore-submodules", "--refresh"});
  Strings wanted = git.records({"diff-files", "--ignore-submodules", "--name-only", "-z"});
  saved.unchanged = files.size() - wanted.size();
  saved.written = wanted.size();
  saved.written -= std::erase_if(wanted, [&](const std::string& path) { return contains(saved.skipped, path); });

  std::vector<core::Change> additions;
  for (const std::string& path : wanted) {
    additions.push_back({path, core::ChangeKind::added});
  }
  if (const Strings clashes = find_clashes(folder, additions, {}); !clashes.empty()) {
    throw conflict("files_in_the_way", fmt::format("nothing was written: {} has its own {}; name another folder",
                                                   folder.string(), join_some(clashes)));
  }
  git.run({"checkout-index", "-z", "--stdin"}, nul_separated(wanted));
  return saved;
}

} // namespace agentd::git
