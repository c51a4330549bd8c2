#include "agentd/platform/paths.hpp"

#include <fnmatch.h>

namespace agentd::platform {
namespace {

constexpr int k_most_links = 40; // As in the kernel, which then gives up too.

fs::path follow(fs::path reached, const fs::path& rest, int& links) {
  for (const fs::path& name : rest) {
    if (name == "..") {
      reached = reached.parent_path();
    } else if (!name.empty() && name != ".") {
      std::error_code no_link;
      const fs::path target = fs::read_symlink(reached / name, no_link);
      reached = no_link || ++links > k_most_links ? reached / name : follow(reached, target, links);
    }
  }
  return reached;
}

} // namespace

fs::path real_path(const fs::path& path) {
  int links = 0;
  return follow("/", path, links);
}

std::optional<std::string> path_below(const fs::path& path, const fs::path& folder) {
  std::string way = path.native();
  const std::string top = folder.native() + (folder.native().ends_with('/') ? "" : "/");
  way += way.ends_with('/') ? "" : "/";
  if (!way.starts_with(top)) {
    return std::nullopt;
  }
  return way == top ? "" : way.substr(top.size(), way.size() - top.size() - 1);
}

std::vector<fs::path> parents_of(const fs::path& path) {
  std::vector<fs::path> parents;
  for (fs::path parent = path.parent_path(); parent.has_filename(); parent = parent.parent_path()) {
    parents.push_back(parent);
  }
  return parents;
}

std::optional<fs::path> link_above(const fs::path& folder, const fs::path& path) {
  std::optional<fs::path> uppermost;
  for (const fs::path& parent : parents_of(path)) {
    if (fs::is_symlink(fs::symlink_status(folder / parent))) {
      uppermost = parent;
    }
  }
  return uppermost;
}

std::vector<fs::path> files_matching(const fs::path& pattern) {
  std::vector<fs::path> files;
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(pattern.parent_path(), no_folder)) {
    if (fnmatch(pattern.filename().c_str(), entry.path().filename().c_str(), FNM_PERIOD) == 0) {
      files.push_back(entry.path());
    }
  }
  return files;
}

} // namespace agentd::platform
