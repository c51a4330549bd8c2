#include "agentd/engine/worktree_home.hpp"

#include "agentd/engine/chat_workspace.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/platform/walk.hpp"
#include "agentd/util/crypto.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

constexpr const char* k_notes = ".notes";
constexpr std::size_t k_name_length = 8;

/// What only this process needs to know: after a crash no home is occupied.
struct Occupancy {
  std::mutex mutex;
  std::condition_variable_any changed;
  std::multiset<fs::path> occupied;
  std::set<fs::path> returning;
  std::set<fs::path> to_tidy; ///< Runs' folders for which a job is waiting its turn.
  std::mutex tidying;
};

Occupancy& occupancy() {
  static Occupancy instance;
  return instance;
}

fs::path holder_of(const fs::path& home) {
  return notes_of(home) / "holder";
}
fs::path inventory_of(const fs::path& home) {
  return notes_of(home) / "inventory";
}

std::string holder_text(const AttemptKey& attempt) {
  return fmt::format("{}\n{}\n{}\n", attempt.run_id, attempt.task_id, attempt.number);
}

bool is_for(const fs::path& home, const fs::path& root, Use use) {
  return home.parent_path() == pool_folder(root) && home.filename().string().starts_with(name_of(use) + "-");
}

/// Also those of which only the notes are left.
std::set<fs::path> unoccupied_in(const fs::path& folder) {
  std::set<fs::path> homes;
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(folder, none)) {
    fs::path home = entry.path();
    if (home.extension() == k_notes) {
      home.replace_extension();
    }
    if (!occupancy().occupied.contains(home)) {
      homes.insert(home);
    }
  }
  return homes;
}

/// The one that was used last comes first.
std::vector<fs::path> available(const fs::path& root, Use use) {
  std::vector<fs::path> homes;
  std::ranges::copy_if(unoccupied_in(pool_folder(root)), std::back_inserter(homes), [&](const fs::path& home) {
    return is_for(home, root, use) && fs::exists(inventory_of(home)) && !fs::exists(holder_of(home));
  });
  std::ranges::sort(homes, std::greater(), [](const fs::path& home) { return platform::change_time(notes_of(home)); });
  return homes;
}

void move_to_trash(const fs::path& root, const fs::path& path) {
  if (fs::is_directory(fs::symlink_status(path))) {
    fs::create_directories(root / "trash");
    fs::permissions(path, fs::perms::owner_all); // It may hold secrets, and a read-only folder cannot be moved.
    fs::rename(path, root / "trash" / random_token());
  } else {
    fs::remove(path);
  }
}

void trash_home(const fs::path& root, const fs::path& home) {
  move_to_trash(root, home);
  move_to_trash(root, notes_of(home));
}

/// In doubt, as when its run has been deleted, it is.
bool is_still_needed(const fs::path& home, const Strings& holder, store::Reader& reader) {
  if (holder.size() != 3 || !reader.find_run(holder[0])) {
    return true;
  }
  for (const core::Attempt& attempt : reader.attempts(holder[0], holder[1])) {
    if (std::to_string(attempt.number) == holder[2]) {
      return attempt.status == core::AttemptStatus::running || (attempt.worktree == tree_in(home) && !attempt.audit);
    }
  }
  return true;
}

Strings read_holder(const fs::path& home) {
  return split(platform::read_file(holder_of(home)).value_or(""), '\n');
}

IdleHome examine(const fs::path& home, Engine& engine) {
  IdleHome idle{.path = home};
  if (fs::exists(holder_of(home))) {
    const Strings holder = read_holder(home);
    idle.run_id = holder.empty() ? "" : holder.front();
    if (fs::exists(home) &&
        engine.store().read([&](store::Reader& reader) { return is_still_needed(home, holder, reader); })) {
      idle.state = IdleHome::State::held;
    }
  } else if (fs::exists(inventory_of(home))) {
    idle.state = IdleHome::State::pooled;
  }
  return idle;
}

} // namespace

fs::path notes_of(const fs::path& home) {
  return home.string() + k_notes;
}

fs::path worktrees_root(const git::Repository& repository, const platform::Environment& environment) {
  return fs::weakly_canonical(environment.state_home()) / "agentd" /
         (repository.root.filename().string() + "-" + sha256_hex(repository.root.string()).substr(0, 10));
}

WorktreeHome::WorktreeHome(const core::Run& run, Use use, const std::stop_token& stop) : m_root(worktrees_root(run)) {
  // A folder run would empty a pooled checkout of the repository, and gain nothing by it.
  use = config::user_config_in_force(run.place.user_config)->pool_size > 0 && !run.has_artefacts() ? use : Use::once;
  Occupancy& all = occupancy();
  std::unique_lock lock(all.mutex);
  std::vector<fs::path> homes;
  all.changed.wait(lock, stop, [&] {
    homes = available(m_root, use);
    return !homes.empty() || use == Use::once ||
           std::ranges::none_of(all.returning, [&](const fs::path& home) { return is_for(home, m_root, use); });
  });
  m_path = homes.empty() ? pool_folder(m_root) / (name_of(use) + "-" + random_token().substr(0, k_name_length))
                         : homes.front();
  all.occupied.insert(m_path);
}

WorktreeHome::WorktreeHome(fs::path root, fs::path path) : m_root(std::move(root)), m_path(std::move(path)) {
  const std::lock_guard lock(occupancy().mutex);
  occupancy().occupied.insert(m_path);
}

WorktreeHome::~WorktreeHome() {
  const std::lock_guard lock(occupancy().mutex);
  leave();
}

void WorktreeHome::leave() {
  if (Occupancy& all = occupancy(); std::exchange(m_occupied, false)) {
    all.occupied.erase(all.occupied.find(m_path));
    all.returning.erase(m_path);
    all.changed.notify_all();
  }
}

fs::path WorktreeHome::inventory_file() const {
  return inventory_of(m_path);
}

fs::path WorktreeHome::notes() const {
  return notes_of(m_path);
}

bool WorktreeHome::serves(Use use) const {
  return is_for(m_path, m_root, use);
}

void WorktreeHome::hold_for(const AttemptKey& attempt) const {
  fs::create_directories(notes_of(m_path));
  platform::replace_file(holder_of(m_path), holder_text(attempt), fs::perms::owner_read | fs::perms::owner_write);
}

bool WorktreeHome::is_held_for(const AttemptKey& attempt) const {
  return platform::read_file(holder_of(m_path)) == holder_text(attempt);
}

void WorktreeHome::announce_return() {
  const std::lock_guard lock(occupancy().mutex);
  occupancy().returning.insert(m_path);
}

void WorktreeHome::give_back(std::size_t pool_size) {
  const std::lock_guard lock(occupancy().mutex);
  leave();
  fs::remove(holder_of(m_path));
  if (!fs::exists(inventory_file())) {
    trash_home(m_root, m_path);
  }
  for (const auto& [use, kept] : {std::pair(Use::agents, pool_size), {Use::checks, pool_size > 0 ? 1 : 0}}) {
    const std::vector<fs::path> homes = available(m_root, use);
    for (std::size_t surplus = kept; surplus < homes.size(); ++surplus) {
      trash_home(m_root, homes[surplus]);
    }
  }
}

void WorktreeHome::discard(const fs::path& path) const {
  move_to_trash(m_root, path);
}

std::vector<IdleHome> idle_homes(Engine& engine, const fs::path& folder) {
  const std::lock_guard lock(occupancy().mutex);
  std::vector<IdleHome> homes;
  for (const fs::path& home : unoccupied_in(folder)) {
    homes.push_back(examine(home, engine));
  }
  return homes;
}

void discard_home(const fs::path& root, const IdleHome& home) {
  const std::lock_guard lock(occupancy().mutex);
  const bool has_new_holder = home.run_id.empty() && fs::exists(holder_of(home.path));
  if (!occupancy().occupied.contains(home.path) && !has_new_holder) {
    trash_home(root, home.path);
  }
}

void empty_trash(const fs::path& root, const std::stop_token& stop) {
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(root / "trash", none)) {
    platform::remove_tree_until(entry.path(), stop);
  }
}

void tidy_worktrees(Engine& engine, const core::Run& run) {
  const fs::path own = run.place.worktrees;
  if (const std::lock_guard lock(occupancy().mutex); own.empty() || !occupancy().to_tidy.insert(own).second) {
    return;
  }
  engine.jobs().start("tidy", [&engine, own, root = worktrees_root(run)](const std::stop_token& stop) {
    const std::lock_guard one_at_a_time(occupancy().tidying);
    {
      const std::lock_guard lock(occupancy().mutex);
      occupancy().to_tidy.erase(own);
    }
    for (const fs::path& folder : {pool_folder(root), own / "tasks"}) {
      for (const IdleHome& home : idle_homes(engine, folder)) {
        if (home.state == IdleHome::State::leftover) {
          discard_home(root, home);
        }
      }
    }
    empty_trash(root, stop);
  });
}

void drop_worktrees(Engine& engine, const core::Run& run, bool force) {
  const fs::path own = run.place.worktrees;
  const fs::path root = worktrees_root(run);
  engine.jobs().stop(scratch_job(run.id));
  if (run.is_chat()) {
    forget_chat_snapshots(engine.repository(), run);
  }
  for (const IdleHome& home : idle_homes(engine, pool_folder(root))) {
    if (force && home.run_id == run.id) {
      discard_home(root, home);
    }
  }
  if (force || std::ranges::count(idle_homes(engine, own / "tasks"), IdleHome::State::held, &IdleHome::state) == 0) {
    move_to_trash(root, own);
  }
  tidy_worktrees(engine, run);
}

} // namespace agentd::engine
