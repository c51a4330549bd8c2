#include "agentd/daemon/personal.hpp"

#include "agentd/platform/folder_lock.hpp"

namespace agentd::daemon {

fs::path personal_workspace(const platform::Environment& environment) {
  return environment.state_home() / "agentd" / "personal";
}

void create_personal_workspace(const platform::Environment& environment) {
  const fs::path folder = personal_workspace(environment);
  fs::create_directories(folder);
  const platform::FolderLock lock(folder);
  if (!fs::exists(folder / ".git" / "objects")) {
    fs::permissions(folder, fs::perms::owner_all);
    git::Git::quiet(folder, environment).run({"init", "--quiet", "--template=", "--initial-branch=main"});
  }
}

bool is_plain_folder(const fs::path& folder) {
  std::error_code absent;
  fs::path place = fs::canonical(folder, absent);
  if (!fs::is_directory(place, absent)) {
    return false;
  }
  while (!fs::exists(place / ".git", absent)) {
    if (!place.has_relative_path()) {
      return true;
    }
    place = place.parent_path();
  }
  return false;
}

} // namespace agentd::daemon
