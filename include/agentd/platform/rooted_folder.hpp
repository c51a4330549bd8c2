#pragma once

#include "agentd/platform/files.hpp"

#include <vector>

namespace agentd::platform {

enum class FileKind { absent, plain, folder, link, special };

struct FolderEntry {
  std::string name;
  FileKind kind = FileKind::absent;
  std::uint64_t size = 0;
  unsigned permissions = 0;
};

struct FileChange {
  std::string path;
  std::optional<std::string> content;  ///< Without any, the file is removed.
  std::optional<unsigned> permissions; ///< By default those of any new file.
};

/// A folder whose content somebody else controls. Paths are relative to it, "" being itself, and must come from
/// `locate`: the kernel refuses every link on the way, so one that is swapped in after a check leads nowhere.
class RootedFolder {
public:
  explicit RootedFolder(const fs::path& root);

  const fs::path& root() const { return m_root; }

  /// Where a relative or absolute name leads once ".." and links are followed. Nothing if that is outside.
  std::optional<std::string> locate(const fs::path& name) const;

  FolderEntry status(const std::string& path) const;

  /// Sorted by name.
  std::vector<FolderEntry> list(const std::string& folder) const;

  /// The first bytes of a plain file.
  std::string read(const std::string& path, std::size_t most) const;

  /// Makes all changes or, if it throws, none. Files are replaced, so their other hard links keep the old content.
  void change(const std::vector<FileChange>& changes) const;

private:
  fs::path m_root;
  Descriptor m_descriptor;
};

} // namespace agentd::platform
