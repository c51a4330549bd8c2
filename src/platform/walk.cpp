#include "agentd/platform/walk.hpp"

#include <memory>
#include <vector>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

namespace agentd::platform {
namespace {

using Visitor = std::function<bool(const std::string&, const FileStatus&)>;

/// The subfolders to enter are added to `pending`.
bool visit_entries(const fs::path& root, const std::string& folder, const Visitor& visit,
                   std::vector<std::string>& pending) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir((root / folder).c_str()), closedir);
  bool complete = listing != nullptr;
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    struct stat found{};
    if (name == "." || name == "..") {
      continue;
    }
    if (fstatat(dirfd(listing.get()), entry->d_name, &found, AT_SYMLINK_NOFOLLOW) != 0) {
      complete = false;
      continue;
    }
    const std::string path = folder + entry->d_name;
    const FileStatus status{.mode = found.st_mode,
                            .inode = found.st_ino,
                            .size = static_cast<std::uint64_t>(found.st_size),
                            .changed_at = found.st_ctim.tv_sec * 1'000'000'000 + found.st_ctim.tv_nsec,
                            .is_folder = S_ISDIR(found.st_mode),
                            .is_plain = S_ISREG(found.st_mode),
                            .has_other_names = S_ISREG(found.st_mode) && found.st_nlink > 1};
    if (visit(path, status) && status.is_folder) {
      pending.push_back(path + "/");
    }
  }
  return complete;
}

} // namespace

bool walk(const fs::path& root, const Visitor& visit) {
  bool complete = true;
  for (std::vector<std::string> pending = {""}; !pending.empty();) {
    const std::string folder = std::move(pending.back());
    pending.pop_back();
    complete = visit_entries(root, folder, visit, pending) && complete;
  }
  return complete;
}

std::uint64_t size_of_tree(const fs::path& path) {
  std::error_code ignored;
  std::uint64_t total = fs::is_regular_file(path, ignored) ? fs::file_size(path, ignored) : 0;
  walk(path, [&](const std::string& /*path*/, const FileStatus& status) {
    total += status.is_folder ? 0 : status.size;
    return true;
  });
  return total;
}

void remove_tree_until(const fs::path& folder, const std::stop_token& stop) {
  std::error_code ignored;
  if (fs::is_directory(fs::symlink_status(folder, ignored))) {
    walk(folder, [&](const std::string& path, const FileStatus& status) {
      if (!status.is_folder && !stop.stop_requested()) {
        fs::remove(folder / path, ignored);
      }
      return !stop.stop_requested();
    });
  }
  if (!stop.stop_requested()) {
    remove_tree(folder);
  }
}

} // namespace agentd::platform
