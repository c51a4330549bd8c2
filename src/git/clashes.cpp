#include "agentd/git/clashes.hpp"

#include "agentd/platform/paths.hpp"

#include <algorithm>
#include <set>

namespace agentd::git {

Strings find_clashes(const fs::path& checkout, const std::vector<core::Change>& changes, const Strings& uncommitted) {
  const std::set<std::string> dirty(uncommitted.begin(), uncommitted.end());
  std::set<std::string> deleted;
  for (const core::Change& change : changes) {
    if (change.kind == core::ChangeKind::deleted) {
      deleted.insert(change.path);
    }
  }
  // Whether something that the run does not remove stands at this path.
  const auto occupied = [&](const fs::path& path, bool folder_is_fine) {
    if (const auto link = platform::link_above(checkout, path); link && deleted.contains(*link)) {
      return false;
    }
    const auto status = fs::symlink_status(checkout / path);
    if (!fs::is_directory(status)) {
      return fs::exists(status) && !deleted.contains(path);
    }
    const fs::recursive_directory_iterator entries(checkout / path);
    return !folder_is_fine && std::any_of(begin(entries), end(entries), [&](const fs::directory_entry& entry) {
      return !fs::is_directory(entry.symlink_status()) && !deleted.contains(entry.path().lexically_relative(checkout));
    });
  };
  Strings clashes;
  for (const core::Change& change : changes) {
    const bool added = change.kind == core::ChangeKind::added;
    if (dirty.contains(change.path) || (added && occupied(change.path, false))) {
      clashes.push_back(change.path);
    }
    for (const fs::path& parent : platform::parents_of(change.path)) {
      if (added && occupied(parent, true)) {
        append_new(clashes, {parent});
      }
    }
  }
  return clashes;
}

} // namespace agentd::git
