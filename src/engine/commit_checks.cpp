#include "agentd/engine/commit_checks.hpp"

#include "agentd/engine/playback.hpp"
#include "agentd/engine/worktree.hpp"

namespace agentd::engine {
namespace {

using Checks = std::vector<core::Check>;

/// A check that cannot be run has failed.
Checks run_logged(const Strings& commands, const fs::path& records, const std::stop_token& stop,
                  const std::function<Checks(OutputLog&)>& run) {
  try {
    OutputLog log(log_file(records));
    return run(log);
  } catch (const std::exception& error) {
    Checks checks = checks_not_run(commands, "its worktree could not be set up");
    checks.front().status = stop.stop_requested() ? core::CheckStatus::not_run : core::CheckStatus::failed;
    checks.front().reason = fmt::format("could not be run: {}", error.what());
    return checks;
  }
}

} // namespace

Checks check_commit(const RunSite& site, const std::string& commit, const Strings& commands, const fs::path& records,
                    const std::stop_token& stop) {
  // In a replay they end where they did among the attempts and the owner's decisions.
  if (const auto playback = playback_of(site.run.id); playback && !playback->take_floor(k_checks_floor, stop)) {
    return checks_not_run(commands, "it was stopped");
  }
  return run_logged(commands, records, stop, [&](OutputLog& log) {
    Checks checks = checks_not_run(commands, "its worktree could not be set up");
    Worktree worktree(site, std::make_unique<WorktreeHome>(site.run, Use::checks, stop), records,
                      core::Scope({}, {}, {}));
    const auto setup = worktree.prepare(commit, log, stop);
    if (const core::Check* failure = core::first_failure(setup)) {
      checks.insert(checks.begin(), *failure);
    } else if (all_passed(setup)) {
      checks = run_checks_in_turn(commands, site.run.settings.check_lock, worktree.command(stop), log);
    }
    worktree.release();
    return checks;
  });
}

Checks verify_commit(const RunSite& site, const std::string& commit, const fs::path& records,
                     const std::stop_token& stop) {
  const Strings& commands = site.run.settings.verify;
  if (!site.run.in_checkout()) {
    return check_commit(site, commit, commands, records, stop);
  }
  return run_logged(commands, records, stop, [&](OutputLog& log) {
    const platform::ReservedPort port;
    return run_checks_in_turn(commands, site.run.settings.check_lock,
                              with_port(site.command(site.run.place.checkout, stop), port), log);
  });
}

} // namespace agentd::engine
