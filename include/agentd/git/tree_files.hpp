#pragma once

#include "agentd/git/shadow.hpp"

#include <vector>

namespace agentd::git {

/// Attributes under which git neither converts a file nor leaves it out.
constexpr const char* k_verbatim_attributes =
    "* -text -filter -ident -working-tree-encoding -export-ignore -export-subst\n";

struct TreeFile {
  std::string path;
  std::uint64_t size = 0;
  bool is_link = false;
};

struct SavedFiles {
  std::size_t written = 0;
  std::size_t unchanged = 0;
  Strings skipped; ///< Symlinks that lead out of the tree.
};

/// The files of a tree, byte for byte as git has them.
class TreeFiles {
public:
  TreeFiles(Shadow shadow, std::string tree) : m_shadow(std::move(shadow)), m_tree(std::move(tree)) {}

  /// Sorted by path.
  std::vector<TreeFile> list() const;

  /// For a symlink, its target's name. Throws `unknown_file` or `too_large`.
  std::string read(const std::string& path, std::size_t limit) const;

  /// Throws `too_large`.
  std::string zip(std::size_t limit) const;

  /// Writes those that the folder lacks. Throws `files_in_the_way`, and writes nothing, if one would replace anything.
  SavedFiles save(const fs::path& folder) const;

private:
  Git verbatim_git(const platform::TemporaryFolder& scratch) const;

  Shadow m_shadow;
  std::string m_tree;
};

} // namespace agentd::git
