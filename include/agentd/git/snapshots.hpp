#pragma once

#include "agentd/git/git.hpp"

namespace agentd::git {

/// A file, symlink or folder as a snapshot holds it.
struct Entry {
  fs::file_type type = fs::file_type::regular;
  fs::perms permissions = fs::perms::none;
  std::uint64_t size = 0;
  std::string object; ///< Of a file's bytes or a symlink's target.

  bool is_folder() const { return type == fs::file_type::directory; }
  bool operator==(const Entry&) const = default;
};

/// By path, so that a folder comes before what is in it.
using Entries = std::map<std::string, Entry>;

struct FolderState {
  Entries entries;
  Strings left_out; ///< What is there too, but cannot be brought back.
};

struct PathChange {
  std::string path;
  std::string kind; ///< "added", "modified" or "deleted"
};

struct Snapshot {
  std::size_t number = 0; ///< From 1.
  std::string turn;
  std::string label;
  std::string created_at;
  std::size_t changed = 0;         ///< Files and symlinks, since the one before.
  std::vector<PathChange> changes; ///< The first thousand of them.
};

/// Whether snapshots skip a folder of this name, which a tool can make again or which is a history itself.
bool is_skipped_folder(const fs::path& path);

/// The past states of a plain folder, in a bare git directory that is made when first needed.
/// Git is given only bytes and a list of them, never the folder's names: so no attribute, ignore rule or nested
/// repository has a say, and permissions and empty folders are kept too. One caller at a time may add to it.
class Snapshots {
public:
  Snapshots(fs::path git_folder, const platform::Environment& environment);

  std::size_t count() const { return m_commits.size(); }

  /// Newest first, from below the number `before`.
  std::vector<Snapshot> list(std::size_t before, std::size_t limit) const;

  /// Number 0 is the empty state before the first.
  Entries entries(std::size_t number) const;

  /// At most `limit` bytes of a file, or a symlink's target.
  std::string read(const Entry& entry, std::size_t limit) const;

  /// Stores the bytes of the files in `folder`. An empty one costs no git call.
  FolderState capture(const fs::path& folder) const;

  /// Makes captured entries the newest snapshot, durably.
  Snapshot add(const Entries& entries, const std::string& turn, const std::string& label);

  /// Takes `folder` from its `present` state to `wanted`. `scratch` is an empty folder on the same file system.
  /// Throws `not_in_snapshot`, and changes nothing, if that would replace something that was left out.
  void apply(const fs::path& folder, const FolderState& present, const Entries& wanted, const fs::path& scratch) const;

private:
  void create() const;
  Strings store_files(const std::vector<fs::path>& files) const;
  void write_objects(const Entries& entries, const fs::path& scratch) const;

  fs::path m_folder;
  Git m_git;
  Strings m_commits; ///< Oldest first.
};

} // namespace agentd::git
