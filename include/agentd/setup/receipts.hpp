#pragma once

#include "agentd/platform/environment.hpp"
#include "agentd/platform/files.hpp"
#include "agentd/util/json.hpp"

#include <set>

namespace agentd::setup {

/// A file's text, or nothing if there is no such file.
using Content = std::optional<std::string>;

/// What installs did, which the files themselves cannot tell: which are as agentd wrote them, what they held before,
/// and which folders it made. Without it, uninstall still removes the entry and the skills of this version.
class Receipts {
public:
  explicit Receipts(const platform::Environment& environment);

  bool has(const fs::path& file) const;
  bool was_created(const fs::path& file) const;
  bool is_as_written(const fs::path& file, const Content& content) const;

  /// Whether the file had the setting before the first install.
  bool was_users_own(const fs::path& file) const;
  void note_users_own(const fs::path& file);

  /// The content before agentd changed it, if nobody has changed it since; else `content`.
  Content undo(const fs::path& file, const Content& content) const;

  /// Only the part that differs is kept, as the rest may hold the user's keys.
  void note_change(const fs::path& file, const Content& original, std::string_view written);

  void forget(const fs::path& file);

  std::vector<fs::path> files_below(const fs::path& folder) const;

  void note_missing_folders(const fs::path& file);

  void save();

private:
  /// Removes the folders that installs made and that are empty again, deepest first.
  void tidy();

  Json field(const fs::path& file, const char* key) const;

  fs::path m_file;
  std::map<std::string, Json> m_files;
  std::set<std::string> m_folders;
};

} // namespace agentd::setup
