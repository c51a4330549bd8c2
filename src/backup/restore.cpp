#include "agentd/backup/backup.hpp"
#include "agentd/config/user_config.hpp"
#include "agentd/engine/environments.hpp"
#include "agentd/engine/worktree_home.hpp"
#include "agentd/git/seal.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/platform/sync.hpp"
#include "agentd/platform/zip.hpp"
#include "agentd/store/copies.hpp"
#include "agentd/store/schedules.hpp"
#include "agentd/store/store.hpp"
#include "agentd/trace/bundle.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

namespace agentd::backup {
namespace {

constexpr std::string_view k_branches = "refs/heads/";

Error damaged(const std::string& why) {
  return bad_input("backup_damaged", fmt::format("the backup is damaged or was altered, and nothing was restored: {}",
                                                 printable_line(head(why, 600))));
}

Error too_new() {
  return bad_input("backup_too_new", "the backup is from a newer agentd, and nothing was restored; upgrade agentd");
}

void require_carried(const std::string& name) {
  const Strings parts = split(name, '/');
  if (parts.empty() || join(parts, "/") != name || contains(parts, "..") || name.find('\0') != std::string::npos ||
      !(contains(carried_folders(), parts[0]) || name == k_store_file || name == k_objects_file)) {
    throw damaged(fmt::format("it names \"{}\", which is outside the folders of a backup", name));
  }
}

/// Returns the bytes that it unpacks to.
std::uint64_t check_manifest(const Json& manifest) {
  static const RE2 object_name("[0-9a-f]{40}|[0-9a-f]{64}");
  static const RE2 ref_name(R"(refs/(heads/)?agentd/[^\x00-\x20]+)");
  if (manifest["version"] > k_version) {
    throw too_new();
  }
  const Json& files = member(manifest, "files");
  if (!files.contains(k_store_file) || !files.contains(k_objects_file) || !member(manifest, "refs").is_object() ||
      !member(manifest, "folders").is_array()) {
    throw damaged("its manifest is not whole");
  }
  for (const auto& [ref, object] : manifest["refs"].items()) {
    if (!RE2::FullMatch(ref, ref_name) || ref.find("..") != std::string::npos ||
        !RE2::FullMatch(text_member(manifest["refs"], ref), object_name)) {
      throw damaged(fmt::format("it names \"{}\", which is not one of agentd's refs", ref));
    }
  }
  for (const Json& folder : manifest["folders"]) {
    require_carried(folder.is_string() ? folder.get<std::string>() : "");
  }
  std::uint64_t bytes = 0;
  for (const auto& [name, digest] : files.items()) {
    require_carried(name);
    if (!member(digest, "bytes").is_number_unsigned() ||
        __builtin_add_overflow(bytes, digest["bytes"].get<std::uint64_t>(), &bytes)) {
      throw damaged("its manifest has no size for " + name);
    }
  }
  return bytes;
}

/// A backup has no worktrees, and no outside agent holds a claim in it.
void interrupt_attempts(store::Transaction& transaction, core::Run& run) {
  for (store::TaskRecord& record : transaction.tasks(run.id, {.status = core::TaskStatus::running})) {
    core::Attempt attempt = transaction.attempt(run.id, record.task.id, record.task.attempts);
    attempt.worktree.clear();
    attempt.result.reset();
    transaction.save_attempt(run.id, attempt);
    if (!record.task.launched && record.task.phase != core::Phase::cancelling) {
      record.task.phase = core::Phase::auditing;
      record.task.reason = "the run was restored from a backup";
      record.task.lease.clear();
      transaction.save_task(run.id, record.position, record.task, false);
    }
    run.status = core::RunStatus::running; // The next daemon then ends the attempt.
  }
}

/// Returns whether it was paused. What it was about to do may have been done since, or be under way elsewhere.
bool hold_back(store::Transaction& transaction, core::Run& run) {
  if (run.replay && run.replay->status == core::ReplayStatus::replaying) {
    run.replay->status = core::ReplayStatus::diverged;
    run.replay->divergence = {.subject = "cancelled", .reason = "the replay was under way when the backup was made"};
    run.cancelling = !run.has_ended();
    run.cancel_reason = run.replay->divergence->reason;
  }
  if (run.has_ended()) {
    return false;
  }
  interrupt_attempts(transaction, run);
  const bool pauses = run.status == core::RunStatus::running && !run.cancelling;
  run.paused = run.paused || pauses;
  return pauses;
}

/// A run's git directory keeps its settings, but names the repository's places and refs.
void fit_git_folder(const fs::path& folder, const git::Repository& repository, const platform::Environment& environment,
                    const std::string& user_refs) {
  if (!fs::exists(folder / "config")) {
    return;
  }
  const git::Shadow shadow(folder, repository, environment);
  git::Git::quiet(repository.root, environment)
      .run({"config", "--file", folder / "config", "--replace-all", "lfs.storage", repository.common_dir / "lfs"});
  platform::write_file(folder / "user-refs", user_refs);
  fs::remove(folder / "shallow");
  if (fs::exists(repository.common_dir / "shallow")) {
    fs::copy_file(repository.common_dir / "shallow", folder / "shallow");
  }
  if (auto hidden = git::hidden_by_seal(shadow)) {
    std::ranges::copy(git::places_of(repository, environment), std::back_inserter(*hidden));
    git::seal(shadow, *hidden);
  }
}

/// "" for a branch that is not a run's own.
std::string run_of_ref(const std::string& ref) {
  const Strings parts = split(ref, '/');
  const std::string name = !ref.starts_with(k_branches) ? parts.at(2) : parts.size() == 4 ? parts[3] : "";
  return store::run_number(name) > 0 ? name : "";
}

} // namespace

Restoration::Restoration(const fs::path& file, git::Repository repository, platform::Environment environment)
    : m_repository(std::move(repository)), m_environment(std::move(environment)),
      m_git(git::Git::quiet(m_repository.root, m_environment)), m_manifest(read_manifest(file)),
      m_draft(m_repository.state_folder()) {
  const std::uint64_t bytes = check_manifest(m_manifest);
  if (bytes > fs::space(m_draft.path()).available) {
    throw Error(ErrorKind::too_large, "too_large",
                fmt::format("the backup unpacks to {} MiB, more than the disk has free", bytes >> 20U));
  }
  m_summary = {{"created_at", text_member(m_manifest, "created_at")},
               {"refs", m_manifest["refs"].size()},
               {"paused_runs", Json::array()},
               {"paused_schedules", Json::array()},
               {"replaced", Json::array()},
               {"warnings", Json::array()}};
  try {
    unpack(file);
    store::check_store(m_draft.path() / k_store_file);
    check_objects();
    fit_store();
  } catch (const Error& error) {
    if (error.code() == "damaged_zip" || error.code() == "store_error") {
      throw damaged(error.what());
    }
    throw error.code() == "store_too_new" ? too_new() : error;
  }
}

void Restoration::unpack(const fs::path& file) {
  for (const std::string folder : m_manifest["folders"]) {
    fs::create_directories(m_draft.path() / folder);
  }
  Json unseen = m_manifest["files"];
  platform::ZipReader zip(file);
  while (const auto name = zip.next()) {
    if (name == k_manifest_file || name->ends_with('/')) {
      continue;
    }
    if (!unseen.contains(*name)) {
      throw damaged(fmt::format("its manifest does not list \"{}\"", *name));
    }
    trace::Digest digest;
    const platform::Descriptor output = platform::open_for_append(m_draft.path() / *name);
    zip.read(unseen[*name]["bytes"], [&](std::string_view block) {
      digest.add(block);
      output.write(block);
    });
    if (digest.finish() != unseen[*name]) {
      throw damaged(*name + " differs from its digest");
    }
    if (fs::path(*name).parent_path().filename() == "attachments") {
      fs::permissions(m_draft.path() / *name, fs::perms::owner_read);
    }
    unseen.erase(*name);
  }
  if (!unseen.empty()) {
    throw damaged(unseen.begin().key() + " is missing");
  }
}

void Restoration::check_objects() {
  const std::string format = text_member(m_manifest, "object_format");
  if (const std::string own = m_git.value({"rev-parse", "--show-object-format"}); own != format) {
    throw bad_input(
        "other_object_format",
        fmt::format("the backup's git objects are named by {}, and this repository's by {}", head(format, 20), own));
  }
  const auto walk = [&](const git::Git& git) {
    return git.attempt({"rev-list", "--objects", "--quiet", "--stdin"}, starting_points(m_manifest["refs"]));
  };
  if (walk(m_git).succeeded()) {
    return;
  }
  const fs::path objects = m_draft.path() / "objects";
  platform::write_file(objects / "info/alternates", (m_repository.common_dir / "objects").string() + "\n");
  fs::create_directory(objects / "pack");
  fs::rename(m_draft.path() / k_objects_file, objects / "pack/new.pack");
  const platform::ProcessResult indexed = m_git.attempt({"index-pack", objects / "pack/new.pack"});
  if (!indexed.succeeded()) {
    throw damaged(indexed.err);
  }
  if (const auto walked = walk(m_git.with_variable("GIT_OBJECT_DIRECTORY", objects)); !walked.succeeded()) {
    throw damaged(fmt::format(
        "commits are missing. If it is of a shallow clone, restore it in one with the full history. {}", walked.err));
  }
  m_pack_name = trim(indexed.out);
}

void Restoration::fit_store() {
  const std::vector<fs::path> places = git::places_of(m_repository, m_environment);
  const auto fit_checkout = [&](std::string& checkout) {
    checkout = std::ranges::count(places, fs::path(checkout)) > 0 ? checkout : m_repository.root.string();
  };
  const fs::path worktrees = engine::worktrees_root(m_repository, m_environment);
  store::Store(m_draft.path() / k_store_file).write([&](store::Transaction& transaction) {
    for (core::Run& run : transaction.runs(store::k_newest, store::k_no_limit)) {
      if (store::run_number(run.id) == 0) {
        throw damaged(fmt::format("it has a run \"{}\"", run.id));
      }
      fit_checkout(run.place.checkout);
      run.place = {run.place.checkout, worktrees / run.id, config::user_config_file(m_environment),
                   m_environment.search_path()};
      if (hold_back(transaction, run)) {
        m_summary["paused_runs"].push_back(run.id);
      }
      transaction.save_run(run);
      m_run_ids.push_back(run.id);
    }
    for (core::Schedule& schedule : store::all_schedules(transaction)) {
      fit_checkout(schedule.checkout);
      if (std::exchange(schedule.enabled, false)) {
        m_summary["paused_schedules"].push_back(schedule.name);
      }
      schedule.next_at.clear();
      store::save_schedule(transaction, schedule);
    }
    transaction.save_setting(engine::k_search_path_setting, m_environment.search_path());
    transaction.save_setting("notices", ""); // They have been sent since.
  });
  m_summary["runs"] = m_run_ids.size();
  const std::string user_refs =
      m_git.run({"for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags"});
  for (const std::string& id : m_run_ids) {
    fit_git_folder(m_draft.path() / "runs" / id / "git", m_repository, m_environment, user_refs);
  }
}

/// The refs of runs that the backup does not have stay where they are, and keep their numbers from being used again.
Restoration::RefChanges Restoration::plan_refs(const std::string& aside) const {
  RefChanges changes{.values = m_manifest["refs"]};
  for (const auto& [ref, object] : own_refs(m_git)) {
    const std::string wanted = text_member(m_manifest["refs"], ref);
    const std::string run = run_of_ref(ref);
    if (wanted == object || (wanted.empty() && !contains(m_run_ids, run))) {
      changes.values.erase(ref);
    } else if (run.empty() && ref.starts_with(k_branches)) { // It may be the user's own.
      changes.values.erase(ref);
      changes.left_alone.push_back(ref);
    } else {
      changes.values[ref] = wanted;
      changes.values[aside + ref.substr(ref.find('/'))] = object;
      changes.kept_aside.push_back(ref);
    }
  }
  for (const auto& [ref, object] : changes.values) {
    const std::string branch = ref.starts_with(k_branches) ? ref.substr(k_branches.size()) : "";
    const auto checkout = branch.empty() ? std::nullopt : git::checkout_of_branch(m_git, branch);
    if (checkout || (!branch.empty() && git::is_being_rewritten(m_repository, branch))) {
      throw conflict(
          "branch_checked_out",
          fmt::format("the restore would move {}, which is checked out in {}; switch to another branch first", branch,
                      checkout.value_or("a checkout").string()));
    }
  }
  return changes;
}

void Restoration::add_objects() const {
  const fs::path packs = m_repository.common_dir / "objects/pack";
  const platform::TemporaryFolder scratch(packs); // The git directory may be on another disk.
  for (const char* extension : {"pack", "idx"}) { // git sees a pack once it has its index.
    fs::copy_file(m_draft.path() / fmt::format("objects/pack/new.{}", extension), scratch.path() / extension);
    platform::sync_file_system(scratch.path());
    fs::rename(scratch.path() / extension, packs / fmt::format("pack-{}.{}", m_pack_name, extension));
  }
}

void Restoration::install() {
  const std::string stamp = replace_all(replace_all(platform::timestamp(), ":", ""), "-", "");
  const std::string refs_aside = "refs/agentd-replaced/" + stamp;
  const RefChanges refs = plan_refs(refs_aside);
  platform::sync_file_system(m_draft.path());
  if (!m_pack_name.empty()) {
    add_objects();
  }
  git::set_refs(m_git, refs.values);
  if (!refs.kept_aside.empty()) {
    m_summary["replaced"].push_back(refs_aside + "/");
  }
  if (!refs.left_alone.empty()) {
    m_summary["warnings"].push_back("these branches differ from the backup's, and were left as they are: " +
                                    join_some(refs.left_alone));
  }

  // The old store goes first and the new one comes last, so that no crash leaves a store with the other's files.
  const fs::path state = m_repository.state_folder();
  const fs::path aside = state / ("replaced-" + stamp);
  Strings names = {k_store_file, fmt::format("{}-wal", k_store_file), fmt::format("{}-shm", k_store_file), "replays"};
  append_new(names, carried_folders());
  for (const std::string& name : names) {
    if (fs::exists(fs::symlink_status(state / name))) {
      fs::create_directory(aside);
      fs::rename(state / name, aside / name);
    }
  }
  if (fs::exists(aside)) {
    m_summary["replaced"].push_back(aside.string());
  }
  if (const fs::path worktrees = engine::worktrees_root(m_repository, m_environment); fs::exists(worktrees)) {
    const std::string moved = fmt::format("{}-replaced-{}", worktrees.string(), stamp);
    fs::rename(worktrees, moved);
    m_summary["replaced"].push_back(moved);
  }
  for (const auto& name : std::views::reverse(names)) {
    if (fs::exists(m_draft.path() / name)) {
      fs::rename(m_draft.path() / name, state / name);
    }
  }
  platform::sync_file_system(state);
}

} // namespace agentd::backup
