#include "agentd/delivery/landing_journal.hpp"

#include "agentd/delivery/user_checkout.hpp"
#include "agentd/git/clashes.hpp"
#include "agentd/git/tracker.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/platform/orphans.hpp"
#include "agentd/platform/paths.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>
#include <set>

namespace agentd::delivery {
namespace {

constexpr const char* k_landing_variable = "AGENTD_LANDING";
constexpr std::chrono::seconds k_patience_with_orphans{60};
constexpr Millis k_orphan_poll{50};

/// Those of `paths` whose entry in the index is not that of `tree`.
std::set<std::string> staged_unlike(const git::Git& git, const std::string& tree, const std::set<std::string>& paths) {
  std::set<std::string> unlike;
  for (const std::string& path : git.records({"diff-index", "--cached", "--name-only", "-z", tree})) {
    if (paths.contains(path)) {
      unlike.insert(path);
    }
  }
  return unlike;
}

/// The paths that a sparse checkout leaves out.
std::set<std::string> skipped_paths(const git::Git& git) {
  std::set<std::string> skipped;
  for (const std::string& entry : git.records({"ls-files", "-t", "-z"})) {
    if (entry.starts_with("S ")) {
      skipped.insert(entry.substr(2));
    }
  }
  return skipped;
}

bool has_file(const fs::path& checkout, const std::string& path) {
  const auto status = fs::symlink_status(checkout / path);
  return fs::exists(status) && !fs::is_directory(status) && !platform::link_above(checkout, path);
}

} // namespace

LandingJournal::LandingJournal(const engine::RunSite& site) : m_site(site), m_file(site.folder() / "landing.json") {}

platform::Environment LandingJournal::marked(platform::Environment environment, const fs::path& run_folder) {
  environment.set(k_landing_variable, run_folder);
  return environment;
}

void LandingJournal::begin(const LandingIntent& intent) const {
  platform::replace_file(m_file,
                         dump_json({{"checkout", intent.checkout},
                                    {"from_tree", intent.from_tree},
                                    {"to_tree", intent.to_tree},
                                    {"stages", intent.stages},
                                    {"scratch", intent.scratch},
                                    {"head", head_of(intent.checkout)}}),
                         fs::perms::owner_read | fs::perms::owner_write);
}

void LandingJournal::end() const {
  std::error_code read_only;
  fs::remove(m_file, read_only);
}

bool LandingJournal::take_back(const std::stop_token& stop) const {
  const auto text = platform::read_file(m_file);
  if (!text) {
    return true;
  }
  const Json noted = parse_json(*text);
  const LandingIntent intent{noted.at("checkout"), noted.at("from_tree"), noted.at("to_tree"), noted.at("stages"),
                             noted.at("scratch")};
  wait_for_orphans(stop);
  if (intent.checkout.empty()) {
    remove_commit_worktree(git_in(m_site.repository.checkout), intent.scratch);
  }
  const bool has_moved_on = !fs::exists(intent.checkout) || head_of(intent.checkout) != text_member(noted, "head") ||
                            !git::operation_under_way(git_in(intent.checkout)).empty();
  if (!has_moved_on && !restore(intent)) {
    return false;
  }
  end();
  return true;
}

void LandingJournal::wait_for_orphans(const std::stop_token& stop) const {
  const std::string mark = fmt::format("{}={}", k_landing_variable, m_site.folder().string());
  const auto deadline = std::chrono::steady_clock::now() + k_patience_with_orphans;
  for (Strings pids; !(pids = platform::processes_marked("git", mark)).empty();) {
    if (std::chrono::steady_clock::now() > deadline || !platform::pause_for(k_orphan_poll, stop)) {
      throw conflict("checkout_busy", fmt::format("nothing was changed: git is still at work on an earlier landing of "
                                                  "{} (process {}); land again once it has ended",
                                                  m_site.run.id, join_some(pids)));
    }
  }
}

/// False if it has left everything alone, because the user has been at those files.
bool LandingJournal::restore(const LandingIntent& intent) const {
  const git::Shadow& shadow = m_site.shadow;
  const fs::path checkout = intent.checkout;
  const git::Git git = git_in(checkout);
  const std::set<std::string> skipped = skipped_paths(git);
  std::set<std::string> paths;
  Strings present;
  Strings absent;
  for (const core::Change& change : shadow.diff(intent.from_tree, intent.to_tree)) {
    paths.insert(change.path);
    if (change.type == core::EntryType::repository) {
      continue; // Landing leaves a submodule's files alone.
    }
    if (has_file(checkout, change.path)) {
      present.push_back(change.path);
    } else if (!skipped.contains(change.path)) {
      absent.push_back(change.path);
    }
  }
  const platform::TemporaryFolder control(shadow.folder());
  const git::Tracker tracker(shadow, checkout, control.path());
  tracker.load(intent.from_tree);
  const std::string now = tracker.record(present, absent);
  const std::vector<core::Change> undoing = shadow.diff(now, intent.from_tree);
  if (!git::find_clashes(checkout, undoing, {}).empty()) {
    return false;
  }
  const Strings written = core::paths_of(undoing);
  const std::set<std::string> is_written(written.begin(), written.end());
  if (std::ranges::any_of(shadow.diff(now, intent.to_tree), [&](const core::Change& still_to_do) {
        return is_written.contains(still_to_do.path) && !is_half_written(intent, still_to_do);
      })) {
    return false;
  }

  if (const auto staged = intent.stages ? staged_unlike(git, intent.from_tree, paths) : std::set<std::string>();
      !staged.empty()) {
    if (!staged_unlike(git, intent.to_tree, staged).empty()) {
      return false;
    }
    reset_in_index(git, Strings(staged.begin(), staged.end()));
  }
  tracker.write_paths(intent.from_tree, written);
  return true;
}

/// Git removes a file before it writes the new one, and leaves as much of that as the disk took.
bool LandingJournal::is_half_written(const LandingIntent& intent, const core::Change& still_to_do) const {
  const fs::path file = fs::path(intent.checkout) / still_to_do.path;
  if (still_to_do.kind != core::ChangeKind::modified || !fs::is_regular_file(fs::symlink_status(file))) {
    return still_to_do.kind == core::ChangeKind::added;
  }
  const std::size_t size = fs::file_size(file);
  const auto [start, has_more] =
      m_site.shadow.git().run_limited({"cat-file", "blob", intent.to_tree + ":" + still_to_do.path}, size);
  return has_more && start == platform::read_range(file, 0, size);
}

git::Git LandingJournal::git_in(const fs::path& checkout) const {
  return git::Git::quiet(checkout, m_site.environment);
}

std::string LandingJournal::head_of(const std::string& checkout) const {
  return checkout.empty() ? "" : git::resolve_commit(git_in(checkout), "HEAD").value_or("");
}

} // namespace agentd::delivery
