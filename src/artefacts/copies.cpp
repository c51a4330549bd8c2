#include "agentd/artefacts/copies.hpp"

#include "agentd/engine/engine.hpp"
#include "agentd/engine/worktree.hpp"
#include "agentd/platform/walk.hpp"

namespace agentd::artefacts {
namespace {

constexpr std::size_t k_name_length = 12;
constexpr Millis k_stop_poll{100};

fs::path scratch_folder(const core::Run& run) {
  return fs::path(run.place.worktrees) / "scratch";
}

// These marks lie beside the home, where no command can write.
fs::path taken_mark(const fs::path& home) {
  return engine::notes_of(home) / "taken";
}
fs::path setup_mark(const fs::path& home) {
  return engine::notes_of(home) / "set-up";
}

bool was_taken_within(const fs::path& home, Millis age) {
  std::error_code never;
  const auto taken = fs::last_write_time(taken_mark(home), never);
  return !never && std::chrono::duration_cast<Millis>(fs::file_time_type::clock::now() - taken) < age;
}

} // namespace

void Copy::check_out(const Result& result, bool fresh, const std::stop_token& stop) {
  const std::lock_guard lock(m_checking_out);
  if (fresh || !fs::exists(taken_mark(m_home)) || !fs::exists(folder())) {
    const fs::path notes = engine::notes_of(m_home);
    platform::remove_tree(notes);
    platform::remove_tree(m_home);
    engine::RunSite site = result.site;
    site.run.settings.setup.clear(); // Looking at a page must run nothing.
    engine::OutputLog log(engine::log_file(notes));
    engine::Worktree(site, std::make_unique<engine::WorktreeHome>(engine::worktrees_root(site.run), m_home), notes,
                     core::Scope({}, {}, {}))
        .prepare(result.commit, log, stop);
  }
  platform::write_file(taken_mark(m_home), "-");
}

std::vector<core::Check> Copy::set_up(const engine::RunSite& site, const platform::Command& how,
                                      engine::OutputLog& log) {
  std::unique_lock lock(m_setting_up, std::defer_lock);
  while (!lock.try_lock_for(k_stop_poll)) {
    if (how.stop.stop_requested()) {
      return engine::checks_not_run(site.run.settings.setup, "it was stopped");
    }
  }
  if (fs::exists(setup_mark(m_home))) {
    return {};
  }
  auto checks = engine::run_checks(site.run.settings.setup, "setup", how, log);
  if (engine::all_passed(checks)) {
    platform::open_for_append(setup_mark(m_home));
  }
  return checks;
}

std::shared_ptr<Copy> Copies::take(const Result& result, bool fresh, const std::stop_token& stop) {
  const fs::path home = scratch_folder(result.site.run) / result.tree.substr(0, k_name_length);
  std::unique_lock lock(m_mutex);
  std::erase_if(m_in_use, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Copy> copy = m_in_use[home].lock();
  if (!copy) {
    m_in_use[home] = copy = std::make_shared<Copy>(home);
  } else if (fresh) {
    throw conflict("copy_in_use", fmt::format("a command is running on these files; `agentd commands {}` shows which",
                                              result.site.run.id));
  }
  if (!fresh) {
    lock.unlock(); // Otherwise nobody may join until the old files are gone.
  }
  copy->check_out(result, fresh, stop);
  return copy;
}

void Copies::collect_garbage(engine::Engine& engine, Millis age, bool dry_run, engine::GcReport& report) {
  const auto runs =
      engine.store().read([](store::Reader& all) { return all.runs(store::k_newest, store::k_no_limit); });
  for (const core::Run& run : runs) {
    for (const engine::IdleHome& home : engine::idle_homes(engine, scratch_folder(run))) {
      engine::GcWorktree found{engine::tree_in(home.path), platform::size_of_tree(home.path)};
      const std::lock_guard lock(m_mutex);
      if (!m_in_use[home.path].expired()) {
        found.kept_because = "a command is running in it";
      } else if (was_taken_within(home.path, age)) {
        found.kept_because = "it is a scratch copy that was used recently";
      } else {
        report.freed_bytes += found.bytes;
        if (!dry_run) {
          platform::remove_tree(engine::notes_of(home.path));
          platform::remove_tree(home.path);
        }
      }
      report.worktrees.push_back(found);
    }
  }
}

} // namespace agentd::artefacts
