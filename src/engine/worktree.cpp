#include "agentd/engine/worktree.hpp"

#include "agentd/engine/observation.hpp"
#include "agentd/engine/task_folder.hpp"
#include "agentd/platform/supervisor.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"
#include "agentd/util/log.hpp"

#include <thread>

namespace agentd::engine {
namespace {

constexpr const char* k_baseline_file = "baseline.cbor"; // Not JSON text: a file's name need not be UTF-8.

bool is_below(const std::set<std::string>& folders, const std::string& path) {
  for (auto slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    if (folders.contains(path.substr(0, slash + 1))) {
      return true;
    }
  }
  return false;
}

bool is_dependency(const std::string& path) {
  static const Strings folders = {"node_modules", ".venv", "venv", "__pycache__", "vendor"};
  return std::ranges::any_of(split(path, '/'), [](const std::string& name) { return contains(folders, name); });
}

/// A change time that no later change can share. The file system's clock moves in ticks of some milliseconds.
std::int64_t seal_time(const fs::path& scratch_folder) {
  const auto touch = [&] {
    fs::last_write_time(scratch_folder, fs::file_time_type::clock::now());
    return platform::change_time(scratch_folder);
  };
  fs::create_directories(scratch_folder);
  const std::int64_t sealed = touch();
  while (touch() == sealed) {
    std::this_thread::sleep_for(Millis(1));
  }
  return sealed;
}

} // namespace

Worktree::Worktree(const RunSite& site, std::unique_ptr<WorktreeHome> home, const fs::path& records, core::Scope scope)
    : m_site(site), m_home(std::move(home)), m_control(records / "tracker"), m_scope(std::move(scope)),
      m_tracker(site.shadow, tree_in(m_home->path()), m_control) {}

void Worktree::note_baseline(bool has_setup) {
  m_baseline.noted_at = seal_time(m_home->notes());
  // A file that was committed past its filter or line-ending rule looks edited as soon as it is checked out.
  if (!has_setup && !fs::exists(folder() / ".gitattributes")) {
    return;
  }
  const Strings folders = m_tracker.scan(git::Untracked::whole_folders).untracked_folders;
  m_baseline.folders = {folders.begin(), folders.end()};
  const git::Scan scan = m_tracker.scan();
  for (const Strings* paths : {&scan.untracked, &scan.untracked_folders}) {
    for (const std::string& path : *paths) {
      if (!is_below(m_baseline.folders, path)) {
        m_baseline.untracked[path] = m_scope.allows(path) ? content_mark(folder() / path) : "";
      }
    }
  }
  for (const Strings* paths : {&scan.modified, &scan.deleted}) {
    for (const std::string& path : *paths) {
      m_baseline.edited[path] = content_mark(folder() / path);
    }
  }
  for (const Strings* paths : {&scan.untracked, &scan.ignored_files}) {
    for (const std::string& path : *paths) {
      if (m_scope.blocks(path)) {
        m_baseline.secrets[path] = content_mark(folder() / path);
      }
    }
  }
  m_baseline.ignored = ignored_in(scan);
}

/// Ignored files count too: the agent may rewrite .gitignore. In a folder that `setup` made, a new file is the agent's
/// if its card allows it, and otherwise taken for a cache.
bool Worktree::is_prepared(const std::string& untracked_path) const {
  if (m_baseline.untracked.contains(untracked_path) || m_baseline.ignored.contains(untracked_path)) {
    return true;
  }
  if (!is_below(m_baseline.folders, untracked_path) && !is_below(m_baseline.ignored, untracked_path)) {
    return false;
  }
  const bool is_work =
      m_scope.allows(untracked_path) && (m_scope.allowed().names(untracked_path) || !is_dependency(untracked_path));
  return !is_work || platform::change_time(folder() / untracked_path) <= m_baseline.noted_at;
}

void Worktree::carry(const std::string& tree, const Strings& paths) {
  m_tracker.write_paths(tree, paths);
  for (const std::string& path : paths) {
    m_baseline.edited.erase(path);
  }
}

void Worktree::hand_over(const AttemptKey& attempt) {
  const Json baseline = {{"untracked", m_baseline.untracked}, {"folders", m_baseline.folders},
                         {"edited", m_baseline.edited},       {"secrets", m_baseline.secrets},
                         {"ignored", m_baseline.ignored},     {"noted_at", m_baseline.noted_at}};
  std::string bytes;
  Json::to_cbor(baseline, bytes);
  platform::write_file(m_control / k_baseline_file, bytes);
  m_home->hold_for(attempt);
}

bool Worktree::reopen(const AttemptKey& attempt) {
  platform::wait_until_unsupervised(folder());
  const auto bytes = platform::read_file(m_control / k_baseline_file, std::numeric_limits<int>::max());
  const Json baseline = Json::from_cbor(bytes.value_or(""), true, false);
  if (baseline.is_discarded() || !fs::exists(folder()) || !m_home->is_held_for(attempt)) {
    return false;
  }
  m_baseline = {baseline["untracked"], baseline["folders"], baseline["edited"],
                baseline["secrets"],   baseline["ignored"], baseline["noted_at"]};
  return true;
}

/// A tree cannot hold a nested repository. Its ".git" is set aside, so that its files are audited and kept.
git::Scan Worktree::scan_through_nested(Strings& nested) const {
  for (;;) {
    git::Scan scan = m_tracker.scan();
    std::erase_if(scan.untracked_folders, [&](const std::string& path) { return is_prepared(path); });
    if (scan.untracked_folders.empty()) {
      return scan;
    }
    for (const std::string& path : scan.untracked_folders) {
      fs::rename(folder() / path / ".git", m_home->path() / ("nested-" + random_token()));
      nested.push_back(path.substr(0, path.size() - 1));
    }
  }
}

Strings Worktree::left_out(const git::Scan& scan, const std::string& start_tree) const {
  Strings paths;
  for (const std::string& path : scan.untracked) {
    const auto prepared = m_baseline.untracked.find(path);
    if (prepared != m_baseline.untracked.end() && m_scope.allows(path) &&
        prepared->second != content_mark(folder() / path)) {
      paths.push_back(path);
    }
  }
  for (const std::string& path : m_may_have_submodules ? m_site.shadow.submodules(start_tree) : Strings()) {
    std::error_code absent;
    if (!fs::is_empty(folder() / path, absent) && !absent && !fs::exists(folder() / path / ".git", absent)) {
      paths.push_back(path + "/");
    }
  }
  return paths;
}

Snapshot Worktree::snapshot(const std::string& start_tree) {
  Snapshot snapshot;
  Strings nested;
  Strings ignored_changes;
  fs::create_directories(folder());
  git::Scan scan = scan_through_nested(nested);
  if (m_site.run.has_artefacts()) {
    reclaim_ignored(scan, folder(), m_scope);
  }

  Strings undelivered = scan.ignored_files;
  std::ranges::copy_if(scan.untracked, std::back_inserter(undelivered),
                       [&](const std::string& path) { return m_baseline.secrets.contains(path); });
  for (const std::string& path : undelivered) {
    const auto before = m_baseline.secrets.find(path);
    if (before == m_baseline.secrets.end() || before->second != content_mark(folder() / path)) {
      ignored_changes.push_back(path);
    }
  }

  const auto as_setup_left_it = [&](const std::string& path) {
    const auto edited = m_baseline.edited.find(path);
    return edited != m_baseline.edited.end() && edited->second == content_mark(folder() / path);
  };
  std::erase_if(scan.modified, as_setup_left_it);
  std::erase_if(scan.deleted, as_setup_left_it);
  std::ranges::copy_if(scan.untracked, std::back_inserter(scan.modified),
                       [&](const std::string& path) { return !is_prepared(path); });
  snapshot.tree = m_tracker.record(scan.modified, scan.deleted);
  snapshot.seen = observe_changes(m_site.shadow, m_tracker, scan, m_baseline.ignored, start_tree, snapshot.tree);
  snapshot.seen.ignored_changes = ignored_changes;
  snapshot.seen.left_out = left_out(scan, start_tree);
  append_new(snapshot.seen.nested_repositories, nested);
  return snapshot;
}

platform::Command Worktree::command(const std::stop_token& stop, const Occupant& occupant) const {
  return with_port(m_site.command(folder(), stop, occupant), m_port);
}

void Worktree::release() {
  platform::remove_tree(m_control);
  try {
    m_home->give_back(config::user_config_in_force(m_site.run.place.user_config)->pool_size);
  } catch (const std::exception& error) {
    log::error(fmt::format("{} was not given back: {}", folder().string(), error.what())); // No verdict depends on it.
  }
}

} // namespace agentd::engine
