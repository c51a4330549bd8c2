#include "agentd/platform/rooted_folder.hpp"

#include "agentd/platform/paths.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace agentd::platform {
namespace {

Descriptor try_open(const Descriptor& root, const fs::path& path, unsigned flags) {
  open_how how{.flags = flags | O_CLOEXEC,
               .mode = (flags & O_CREAT) != 0 ? 0666U : 0U,
               .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
  const char* name = path.empty() ? "." : path.c_str();
  return Descriptor(static_cast<int>(syscall(SYS_openat2, root.number(), name, &how, sizeof how)));
}

Descriptor open_below(const Descriptor& root, const fs::path& path, unsigned flags) {
  Descriptor descriptor = try_open(root, path, flags);
  if (!descriptor.is_open()) {
    throw system_failure("cannot open " + path.string());
  }
  return descriptor;
}

FolderEntry entry_at(int folder, const std::string& name) {
  struct stat found{};
  if (fstatat(folder, name.c_str(), &found, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) != 0) {
    return {name};
  }
  const FileKind kind = S_ISREG(found.st_mode)   ? FileKind::plain
                        : S_ISDIR(found.st_mode) ? FileKind::folder
                        : S_ISLNK(found.st_mode) ? FileKind::link
                                                 : FileKind::special;
  return {name, kind, static_cast<std::uint64_t>(found.st_size), found.st_mode & ACCESSPERMS};
}

/// Changes that are taken back, the last first, unless they are kept.
class Transaction {
public:
  explicit Transaction(const Descriptor& root) : m_root(root) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() {
    std::for_each(m_undo.rbegin(), m_undo.rend(), [](const auto& undo) { undo(); });
  }

  /// Writes the content beside its file, and returns where.
  fs::path draft(const FileChange& change) {
    make_folders(fs::path(change.path).parent_path());
    fs::path path = beside(change.path);
    const Descriptor file = try_open(m_root, path, O_WRONLY | O_CREAT | O_EXCL);
    if (!file.is_open()) {
      throw system_failure("cannot write " + change.path);
    }
    m_undo.emplace_back([this, path] { remove(path, 0); });
    if (change.permissions && fchmod(file.number(), *change.permissions) != 0) {
      throw system_failure("cannot set the mode of " + change.path);
    }
    file.write(change.content.value_or(""));
    return path;
  }

  void set_aside(const fs::path& path) {
    m_old_files.push_back(beside(path));
    move(path, m_old_files.back(), path);
  }

  void move(const fs::path& from, const fs::path& to, const fs::path& subject) {
    if (!rename(from, to)) {
      throw system_failure("cannot change " + subject.string());
    }
    m_undo.emplace_back([this, from, to] { rename(to, from); });
  }

  void keep() {
    m_undo.clear();
    for (const fs::path& path : m_old_files) {
      remove(path, 0);
    }
  }

private:
  static fs::path beside(const fs::path& path) {
    static std::atomic<unsigned> count;
    return path.parent_path() / fmt::format(".agentd-{}-{}.tmp", getpid(), ++count);
  }

  Descriptor folder_of(const fs::path& path) const {
    return try_open(m_root, path.parent_path(), O_PATH | O_DIRECTORY);
  }

  bool rename(const fs::path& from, const fs::path& to) const {
    const Descriptor folder = folder_of(from);
    return renameat(folder.number(), from.filename().c_str(), folder.number(), to.filename().c_str()) == 0;
  }

  void remove(const fs::path& path, int flags) const {
    unlinkat(folder_of(path).number(), path.filename().c_str(), flags);
  }

  void make_folders(const fs::path& folder) {
    fs::path path;
    for (const fs::path& name : folder) {
      const Descriptor parent = open_below(m_root, path, O_PATH | O_DIRECTORY);
      path /= name;
      if (mkdirat(parent.number(), name.c_str(), ACCESSPERMS) == 0) {
        m_undo.emplace_back([this, path] { remove(path, AT_REMOVEDIR); });
      } else if (errno != EEXIST) {
        throw system_failure("cannot make the folder " + path.string());
      }
    }
  }

  const Descriptor& m_root;
  std::vector<std::function<void()>> m_undo;
  std::vector<fs::path> m_old_files;
};

} // namespace

RootedFolder::RootedFolder(const fs::path& root)
    : m_root(real_path(root)), m_descriptor(open(m_root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
  if (!m_descriptor.is_open()) {
    throw system_failure("cannot open " + root.string());
  }
}

std::optional<std::string> RootedFolder::locate(const fs::path& name) const {
  return path_below(real_path(m_root / name), m_root);
}

FolderEntry RootedFolder::status(const std::string& path) const {
  const Descriptor file = try_open(m_descriptor, path, O_PATH | O_NOFOLLOW);
  if (!file.is_open() && errno != ENOENT && errno != ENOTDIR) {
    throw system_failure("cannot open " + path);
  }
  return file.is_open() ? entry_at(file.number(), "") : FolderEntry();
}

std::vector<FolderEntry> RootedFolder::list(const std::string& folder) const {
  const Descriptor opened = open_below(m_descriptor, folder, O_RDONLY | O_DIRECTORY);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(fcntl(opened.number(), F_DUPFD_CLOEXEC, 0)), closedir);
  if (!listing) {
    throw system_failure("cannot list " + folder);
  }
  std::vector<FolderEntry> entries;
  while (const dirent* entry = readdir(listing.get())) {
    if (const std::string name = entry->d_name; name != "." && name != "..") {
      entries.push_back(entry_at(opened.number(), name));
    }
  }
  std::ranges::sort(entries, {}, &FolderEntry::name);
  return entries;
}

std::string RootedFolder::read(const std::string& path, std::size_t most) const {
  const Descriptor file = open_below(m_descriptor, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  const FolderEntry found = entry_at(file.number(), "");
  if (found.kind != FileKind::plain) {
    throw forbidden(path + " is not a plain file");
  }
  std::string content(std::min<std::uint64_t>(found.size, most), '\0');
  for (std::size_t filled = 0; filled < content.size();) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(file.number(), &content[filled], content.size() - filled));
    if (count < 0) {
      throw system_failure("cannot read " + path);
    }
    filled += count;
    content.resize(count == 0 ? filled : content.size());
  }
  return content;
}

void RootedFolder::change(const std::vector<FileChange>& changes) const {
  Transaction transaction(m_descriptor);
  std::vector<fs::path> drafts;
  drafts.reserve(changes.size());
  for (const FileChange& change : changes) {
    drafts.push_back(change.content ? transaction.draft(change) : fs::path());
  }
  for (std::size_t at = 0; at < changes.size(); ++at) {
    const std::string& path = changes[at].path;
    // Nothing can fail after the last file, so that one is replaced in a single step.
    const bool may_be_undone = at + 1 < changes.size() && status(path).kind == FileKind::plain;
    if (may_be_undone || !changes[at].content) {
      transaction.set_aside(path);
    }
    if (changes[at].content) {
      transaction.move(drafts[at], path, path);
    }
  }
  transaction.keep();
}

} // namespace agentd::platform
