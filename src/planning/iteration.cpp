#include "agentd/planning/iteration.hpp"

#include "agentd/core/change_review.hpp"
#include "agentd/engine/earlier_result.hpp"
#include "agentd/engine/prompt.hpp"

#include <algorithm>

namespace agentd::planning {
namespace {

constexpr std::size_t k_most_files_named = 100;
constexpr const char* k_waived = " only by a waiver: ";

/// The head of the branch that has the run's change by now, with that branch. The user may have merged it by hand.
std::optional<core::Landing> landed_on(const core::Run& run, const git::Git& git) {
  const std::string branch = run.landing ? run.landing->target : run.target;
  const std::string commit = run.landing && !run.landing->commit.empty() ? run.landing->commit : run.tip;
  const auto head = branch.empty() ? std::nullopt : git::resolve_commit(git, "refs/heads/" + branch);
  return head && git.attempt({"merge-base", "--is-ancestor", commit, *head}).succeeded()
             ? std::optional(core::Landing{branch, *head})
             : std::nullopt;
}

bool is_in_checkout(const core::Run& run) {
  return run.in_checkout() || (run.landing && run.landing->commit.empty());
}

void start_from_checkout(core::Run& run, const git::Git& git) {
  run.base = git::resolve_commit(git, "HEAD").value_or("");
  run.target = git::current_branch(git);
  run.from_working_tree = run.base.empty() || !git::uncommitted_paths(git).empty();
}

/// Having the parent's base as well as its files, the run shows, checks and lands both changes as one.
void take_over_change(core::Run& run, const core::Run& parent) {
  run.base = parent.base;
  run.tip = parent.tip;
  run.target = parent.target;
  run.from_working_tree = parent.from_working_tree;
  if (run.request) { // The checks that vouched for that change must still pass when it lands.
    // A parent that only answered never made those that it inherited its own.
    const bool is_unplanned = parent.request && !parent.request->planned;
    append_new(run.request->verify, is_unplanned ? parent.request->verify : parent.settings.verify);
    append_new(run.request->setup, is_unplanned ? parent.request->setup : parent.settings.setup);
  }
  run.warnings.push_back(fmt::format(
      "{} had not been landed, so this run's diff has its change too, and `land` delivers both", parent.id));
  std::ranges::copy_if(parent.warnings, std::back_inserter(run.warnings),
                       [](const std::string& warning) { return warning.find(k_waived) != std::string::npos; });
  for (const core::Waiver& waiver : parent.waivers) {
    if (waiver.tree == parent.tree) {
      run.warnings.push_back(fmt::format("{} passed {}{}{}", parent.id, name_of(waiver.gate), k_waived, waiver.reason));
    }
  }
}

void start_from_files(core::Run& run, const core::Run& parent, const git::Git& git) {
  if (parent.workspace != core::Workspace::folder && !parent.changed_files()) {
    if (run.request) {
      run.request->keeps_workspace = false; // There are no files to keep.
    }
    return;
  }
  // What was said of the base that it had so far no longer holds.
  std::erase_if(run.warnings, [](const std::string& warning) { return warning.starts_with("agents start from"); });
  run.from_working_tree = false;

  if (parent.workspace == core::Workspace::folder) {
    run.base = parent.tip;
    if (parent.status != core::RunStatus::completed) {
      run.warnings.push_back(
          fmt::format("it starts from the files of {}, which did not complete: {}", parent.id, parent.reason));
    }
  } else if (is_in_checkout(parent)) {
    start_from_checkout(run, git);
  } else if (const auto landing = landed_on(parent, git)) {
    run.base = landing->commit;
    run.target = landing->target;
  } else {
    take_over_change(run, parent);
  }
}

std::string describe_files(const core::Run& parent, const git::Git& git) {
  Strings files = parent.workspace == core::Workspace::folder
                      ? git.records({"ls-tree", "-r", "-z", "--name-only", parent.tip})
                      : git.records({"diff-tree", "-r", "-z", "--name-only", "--no-renames", parent.base, parent.tip});
  std::ranges::transform(files, files.begin(), printable_line);
  return files.empty() ? ""
                       : fmt::format("Its work is in your folder already. Build on it, and do not start again. The "
                                     "files that it made or changed: {}",
                                     join_some(files, k_most_files_named));
}

} // namespace

void require_result(const core::Run& parent) {
  engine::require_work(parent);
  core::refuse_change_review(parent, "built on");
  if (!parent.has_ended()) {
    throw conflict("no_result", fmt::format("{} has not ended, so it has no result to go on from yet", parent.id));
  }
  // Else a change that its gates held back could be landed as a part of the next run's.
  if (parent.workspace == core::Workspace::branch && parent.changed_files() &&
      parent.status != core::RunStatus::completed) {
    throw conflict("no_result", fmt::format("{0} is {1}, so its change has not passed its gates. Complete it first "
                                            "with `agentd retry {0}` or `agentd waive`",
                                            parent.id, name_of(parent.status)));
  }
}

void go_on_from(engine::RunPlan& plan, store::Reader& reader, const git::Repository& repository,
                const core::Run& parent, const config::Field& quote) {
  core::Run& run = plan.run;
  engine::follow_up(plan, reader, repository, parent, quote);

  platform::Environment environment = platform::Environment::current();
  environment.set("PATH", run.place.search_path);
  const git::Git git = git::Git::quiet(run.place.checkout, environment);
  start_from_files(run, parent, git);

  std::string& context = plan.cards.front().context;
  context = std::string(
      trim(fmt::format("{}\n\nThis request goes on from an earlier result.\n\n{}{}{}", context,
                       engine::describe_result(reader, parent, run.quote),
                       engine::prompt_list("It was checked by", parent.settings.verify), describe_files(parent, git))));
}

} // namespace agentd::planning
