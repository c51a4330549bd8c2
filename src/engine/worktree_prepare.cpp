// Making a worktree ready: afresh, or from what its last user left.
#include "agentd/engine/inventory.hpp"
#include "agentd/engine/task_folder.hpp"
#include "agentd/engine/worktree.hpp"
#include "agentd/platform/supervisor.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/log.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

Strings files_to_copy(const RunSite& site) {
  if (site.run.settings.copy.empty()) {
    return {};
  }
  const core::PathSet wanted(site.run.settings.copy);
  Strings paths = git::Git::quiet(site.repository.checkout, site.environment)
                      .records({"ls-files", "-z", "--others", "--exclude=/.codex-multi-agent"});
  std::erase_if(paths, [&](const std::string& path) { return !wanted.contains(path); });
  return paths;
}

void copy_files(const RunSite& site, const Strings& paths, const fs::path& tree, OutputLog& log) {
  std::size_t copied = 0;
  for (const std::string& path : paths) {
    if (!fs::exists(fs::symlink_status(tree / path))) {
      fs::create_directories((tree / path).parent_path());
      fs::copy(site.repository.checkout / path, tree / path,
               fs::copy_options::copy_symlinks | fs::copy_options::recursive);
      ++copied;
    }
  }
  if (!site.run.settings.copy.empty()) {
    log.heading(fmt::format("copy: {} for {}", count_of(copied, "file"), join(site.run.settings.copy)));
  }
}

/// What `copy` and `setup` depend on outside the worktree; "" if that cannot be told.
std::string recipe_of(const RunSite& site, const Strings& copies) {
  Strings parts = site.run.settings.setup;
  parts.insert(parts.end(), {site.environment.search_path(), site.sandbox_level()});
  for (const std::string& path : copies) {
    if (path.ends_with('/')) {
      return ""; // A nested repository, whose files git does not list.
    }
    parts.insert(parts.end(), {path, platform::fingerprint(site.repository.checkout / path)});
  }
  return sha256_hex(git::nul_separated(parts));
}

bool is_real_folder(const fs::path& path) {
  return fs::is_directory(fs::symlink_status(path));
}

/// The inventory is gone from disk before anything else changes, so that a crash leaves nothing that looks reusable.
std::optional<Inventory> withdraw_inventory(const WorktreeHome& home) {
  std::optional<Inventory> inventory = Inventory::load(home.inventory_file());
  fs::remove(home.inventory_file());
  return is_real_folder(home.path()) && is_real_folder(tree_in(home.path())) ? std::move(inventory) : std::nullopt;
}

/// Leaves only the tree, and in it only what is as the inventory has it. Returns whether that includes all of `setup`.
bool scrub_home(const WorktreeHome& home, const Inventory& inventory) {
  const fs::path tree = tree_in(home.path());
  platform::wait_until_unsupervised(tree);
  for (const fs::path& folder : {home.path(), tree}) {
    fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add);
  }
  for (const auto& entry : fs::directory_iterator(home.path())) {
    if (entry.path() != tree) {
      home.discard(entry.path());
    }
  }
  return inventory.scrub(tree, [&](const fs::path& path) { home.discard(path); });
}

} // namespace

/// Its recipe is left only if what `setup` made still holds. Nothing if the worktree must be made afresh.
std::optional<Inventory> Worktree::recycle(const std::string& commit, const std::string& recipe,
                                           const std::stop_token& stop) const {
  std::optional<Inventory> inventory = withdraw_inventory(*m_home);
  if (!inventory || inventory->git_settings != m_site.shadow.settings_digest()) {
    return std::nullopt;
  }
  const auto changes = m_site.shadow.diff(inventory->commit, commit);
  // Git would not write again the files whose filters or line endings have changed.
  if (std::ranges::any_of(changes,
                          [](const core::Change& change) { return change.path.ends_with(".gitattributes"); })) {
    return std::nullopt;
  }
  inventory->may_have_submodules |= std::ranges::count(changes, core::EntryType::repository, &core::Change::type) > 0;
  const std::string commands = join(m_site.run.settings.setup, "\n");
  // No watch sees a look for a file that is not there, and the run's verdict must not rest on a guess.
  const auto bears_on_setup = [&](const core::Change& change) {
    return m_home->serves(Use::checks) || inventory->setup_depends_on(change) ||
           commands.find(change.path) != std::string::npos;
  };
  if (!scrub_home(*m_home, *inventory) || recipe.empty() || recipe != inventory->recipe ||
      std::ranges::any_of(changes, bears_on_setup)) {
    inventory->discard_setup(folder(), [&](const fs::path& path) { m_home->discard(path); });
  }
  fs::copy(m_home->notes() / "index", m_tracker.index_file(), fs::copy_options::overwrite_existing);
  m_tracker.check_out(commit, stop);
  return inventory;
}

Inventory Worktree::check_out(const std::string& commit, const std::string& recipe, const std::stop_token& stop) const {
  std::optional<Inventory> inventory;
  try {
    inventory = recycle(commit, recipe, stop);
  } catch (const std::exception& error) {
    log::info(fmt::format("{} cannot be reused: {}", folder().string(), error.what()));
  }
  if (!inventory) {
    fs::remove(m_home->inventory_file());
    fs::remove(m_tracker.index_file());
    m_home->discard(m_home->path());
    fs::create_directories(m_home->path());
    m_tracker.check_out(commit, stop);
    inventory.emplace().git_settings = m_site.shadow.settings_digest();
    inventory->may_have_submodules = !m_site.shadow.submodules(commit).empty();
  }
  fs::permissions(m_home->path(), fs::perms::owner_all); // It may get copies of secrets.
  inventory->commit = commit;
  if (m_home->is_reusable()) {
    inventory->take_stock(folder(), Inventory::Maker::git);
  }
  m_site.shadow.attach_private_git(folder(), private_git(), commit);
  fs::copy(m_tracker.index_file(), private_git() / "index");
  // Git trusts the cached times of files that are older than the index.
  fs::last_write_time(private_git() / "index", fs::last_write_time(m_tracker.index_file()));
  return std::move(*inventory);
}

std::vector<core::Check> Worktree::set_up(Inventory& inventory, const Strings& copies, OutputLog& log,
                                          const std::stop_token& stop) const {
  copy_files(m_site, copies, folder(), log);
  const platform::Command how = m_site.command(folder(), stop);
  if (!m_home->is_reusable()) {
    return run_checks(m_site.run.settings.setup, "setup", how, log);
  }
  Strings folders = inventory.folders();
  folders.emplace_back("../git/");
  const platform::ReadWatch watch(folder(), folders);
  auto checks = run_checks(m_site.run.settings.setup, "setup", how, log);
  inventory.reads = watch.collect();
  // By way of the index, as with `git ls-files`, it can learn of any file without opening it.
  inventory.reads.complete = inventory.reads.complete && !inventory.reads.files.contains("../git/index");
  inventory.take_stock(folder(), Inventory::Maker::setup);
  return checks;
}

std::vector<core::Check> Worktree::prepare(const std::string& commit, OutputLog& log, const std::stop_token& stop) {
  if (m_site.run.has_artefacts()) {
    forget_repository_rules(m_site.shadow);
  }
  const Strings copies = files_to_copy(m_site);
  const std::string recipe = recipe_of(m_site, copies);
  const bool has_setup = !m_site.run.settings.setup.empty() || !m_site.run.settings.copy.empty();
  Inventory inventory = check_out(commit, recipe, stop);
  m_may_have_submodules = inventory.may_have_submodules;
  std::vector<core::Check> checks;
  if (has_setup && inventory.recipe.empty()) {
    checks = set_up(inventory, copies, log, stop);
  } else if (has_setup) {
    log.heading("setup: what it made in this worktree before is unchanged and still holds");
  }
  if (!all_passed(checks)) {
    return checks;
  }
  note_baseline(has_setup);
  if (m_home->is_reusable()) {
    // The next checkout would undo edits to tracked files, and submodules live in the private git directory.
    inventory.recipe = m_baseline.edited.empty() && !fs::exists(private_git() / "modules") ? recipe : "";
    fs::remove(m_home->notes() / "index"); // ext4 sends a file that is overwritten to the disk at once.
    fs::copy(m_tracker.index_file(), m_home->notes() / "index");
    inventory.save(m_home->inventory_file());
  }
  return checks;
}

std::vector<core::Check> Worktree::set_up_again(OutputLog& log, const std::stop_token& stop) {
  if (m_site.run.settings.setup.empty()) {
    return {};
  }
  auto checks = run_checks(m_site.run.settings.setup, "setup", m_site.command(folder(), stop), log);
  m_baseline = {};
  note_baseline(true);
  return checks;
}

} // namespace agentd::engine
