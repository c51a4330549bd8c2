#include "agentd/engine/run_plan.hpp"

#include "agentd/config/detect.hpp"
#include "agentd/config/run_file.hpp"
#include "agentd/core/spending.hpp"
#include "agentd/engine/builtin_agent.hpp"
#include "agentd/engine/run_site.hpp"
#include "agentd/engine/worktree_home.hpp"

#include <algorithm>
#include <set>

namespace agentd::engine {
namespace {

std::string branch_named(const git::Git& git, const std::string& revision) {
  constexpr std::string_view k_prefix = "refs/heads/";
  const std::string name =
      git.value_if_any({"rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision})
          .value_or("");
  return name.starts_with(k_prefix) ? name.substr(k_prefix.size()) : "";
}

void settle_base(core::Run& run, const git::Git& git, const std::string& base) {
  const auto head = git::resolve_commit(git, "HEAD");
  run.from_working_tree = lower(base) == config::k_working_tree;
  if (run.from_working_tree) {
    run.base = head.value_or("");
    run.target = git::current_branch(git);
    return;
  }
  if (!head && base == "HEAD") {
    throw bad_input("no_commits",
                    "this repository has no commits yet, so agents would see an empty folder. Commit your "
                    "files, or pass --base working-tree to let agents see them as they are");
  }
  const auto commit = git::resolve_commit(git, base);
  if (!commit) {
    throw bad_input("unknown_base", fmt::format("the base \"{}\" is not a branch, tag or commit here, nor \"{}\"",
                                                agentd::head(base, 80), config::k_working_tree));
  }
  run.base = *commit;
  run.target = branch_named(git, base);
  if (run.target.empty() && head && git.attempt({"merge-base", "--is-ancestor", run.base, *head}).succeeded()) {
    run.target = git::current_branch(git);
  }
  if (Strings dirty = commit == head ? git::uncommitted_paths(git) : Strings(); !dirty.empty()) {
    run.warnings.push_back(fmt::format("agents start from commit {} and will not see your uncommitted changes to {}; "
                                       "pass --base working-tree to include them",
                                       run.base.substr(0, 10), join_some(dirty, 3)));
  }
}

config::ProjectFiles project_files(const core::Run& run, const git::Git& git) {
  if (!run.from_working_tree) {
    return {git.records({"ls-tree", "-z", "--name-only", run.base}), [&](const std::string& name) {
              return git.value_if_any({"cat-file", "blob", run.base + ":" + name}).value_or("");
            }};
  }
  Strings names = git.records({"ls-files", "-z", "--cached", "--others", "--exclude-standard", ":(glob)*"});
  std::erase_if(names,
                [&](const std::string& name) { return !fs::is_regular_file(fs::path(run.place.checkout) / name); });
  return {names, [&](const std::string& name) {
            return platform::read_file(fs::path(run.place.checkout) / name).value_or("");
          }};
}

/// What stands in the way of launching this agent, or "".
std::string problem_with_agent(const config::AgentProfile& profile, const fs::path& user_config,
                               platform::Environment environment, core::Role role = core::Role::worker) {
  if (profile.builtin) {
    return builtin_obstacle(profile, user_config, environment, lower(name_of(role)));
  }
  environment.overlay(profile.env);
  return environment.find_program(profile.program)
             ? ""
             : fmt::format(R"(the agent "{}" needs the program "{}", which is not in PATH ({}))", profile.name,
                           profile.program, environment.search_path());
}

std::string usual_agent(const config::UserConfig& user, const platform::Environment& environment) {
  if (!user.default_agent.empty()) {
    return user.default_agent;
  }
  // The built-in agent comes last: a key that happens to be exported is no wish to be billed by it.
  for (const bool is_builtin : {false, true}) {
    for (const config::AgentProfile& profile : user.agents) {
      if (profile.runtime != config::RuntimeKind::command && (profile.builtin != nullptr) == is_builtin &&
          problem_with_agent(profile, config::user_config_file(environment), environment).empty()) {
        return profile.name;
      }
    }
  }
  return "";
}

void warn_if_unmetered(RunPlan& plan, const config::AgentProfile& profile) {
  if (profile.builtin) {
    return; // That depends on its model, and is told when it starts.
  }
  core::Budget limits = plan.run.settings.budget.overlaid(plan.run.settings.task_budget);
  for (const core::Card& card : plan.cards) {
    limits = limits.overlaid(card.agent == profile.name ? card.budget : core::Budget());
  }
  const bool tells_tokens = contains({"codex", "claude", "gemini", "cursor"}, profile.client);
  const bool tells_cost = contains({"claude", "opencode"}, profile.client) || (tells_tokens && profile.prices);
  if (limits.cost_usd > 0 && !tells_cost) {
    append_new(plan.run.warnings, {core::unmetered_warning(profile.name, false)});
  }
  if (limits.tokens > 0 && !tells_tokens) {
    append_new(plan.run.warnings, {core::unmetered_warning(profile.name, true)});
  }
}

void settle_agents(RunPlan& plan, const config::UserConfig& user, const platform::Environment& environment) {
  std::string& run_agent = plan.run.settings.agent;
  run_agent = run_agent.empty() ? usual_agent(user, environment) : run_agent;
  const auto unassigned = std::ranges::find_if(plan.cards, [](const core::Card& card) { return !card.is_launched(); });
  if (run_agent.empty() && unassigned != plan.cards.end()) {
    plan.obstacles.push_back(fmt::format(
        "{} needs an agent, but neither codex nor claude nor another agent's CLI is in PATH. Install one, give the "
        "built-in agent a model (`agentd models` says how), or set "
        "`agent: none` in a run file to leave tasks to outside agents",
        unassigned->id));
  }
  run_agent = run_agent == core::k_no_agent ? "" : run_agent;
  std::map<std::string, std::set<core::Role>> used;
  for (core::Card& card : plan.cards) {
    settle_agent(card, run_agent);
    used[card.agent].insert(card.role);
  }
  used.erase("");
  for (const auto& [name, roles] : used) {
    const config::AgentProfile& profile = user.agent(name);
    for (const core::Role role : roles) {
      if (const std::string problem = problem_with_agent(profile, plan.run.place.user_config, environment, role);
          !problem.empty()) {
        append_new(plan.obstacles, {problem});
      }
    }
    warn_if_unmetered(plan, profile);
    if (!profile.fallback.empty()) {
      warn_if_unmetered(plan, user.agent(profile.fallback));
    }
    if (std::string problem = profile.fallback.empty() ? ""
                                                       : problem_with_agent(user.agent(profile.fallback),
                                                                            plan.run.place.user_config, environment);
        !problem.empty()) {
      plan.run.warnings.push_back(fmt::format("the fallback of {} will fail: {}", name, problem));
    }
  }
  const core::RunSettings& settings = plan.run.settings;
  const bool runs_programs = std::ranges::any_of(plan.cards, &core::Card::is_launched) ||
                             (!plan.run.in_checkout() && settings.verify.size() + settings.setup.size() > 0);
  if (std::string problem = runs_programs ? sandbox_obstacle(user, environment) : ""; !problem.empty()) {
    plan.obstacles.push_back(std::move(problem));
  }
}

/// Only a warning: `setup` or an earlier task may yet install the program.
void warn_of_missing_programs(RunPlan& plan, const platform::Environment& environment) {
  static const Strings shell_words = split(
      "! . : break case cd command continue echo eval exec exit export false for if kill printf pwd read set source "
      "test trap true ulimit umask unset until wait while",
      ' ');
  std::set<std::string> commands(plan.run.settings.verify.begin(), plan.run.settings.verify.end());
  commands.insert(plan.run.settings.setup.begin(), plan.run.settings.setup.end());
  for (const core::Card& card : plan.cards) {
    commands.insert(card.verify.begin(), card.verify.end());
    commands.insert(card.command);
  }
  std::set<std::string> seen = {""};
  for (const std::string& command : commands) {
    const std::string program = command.substr(0, command.find_first_of(" \t\n;&|<>"));
    const bool is_plain_name = shell_quote(program) == program && program.find('/') == std::string::npos;
    if (seen.insert(program).second && is_plain_name && !contains(shell_words, program) &&
        !environment.find_program(program)) {
      plan.run.warnings.push_back(
          fmt::format("the program \"{}\" is not in PATH, so `{}` will fail unless something installs it", program,
                      head(first_line(command), 80)));
    }
  }
}

} // namespace

void require_no_obstacle(const RunPlan& plan) {
  if (!plan.obstacles.empty()) {
    throw bad_input("tool_missing", join(plan.obstacles, "; "));
  }
}

void settle_agent(core::Card& card, const std::string& run_agent) {
  if (!card.is_launched()) {
    card.agent = run_agent;
  } else if (card.agent == core::k_no_agent) {
    card.agent.clear();
  }
}

void require_agent(const core::Card& card, const core::Run& run, const Environments& environments) {
  if (!card.agent.empty() && !run.is_replaying()) {
    require_agent(card, run.place.user_config, environments.for_run(run));
  }
}

void require_agent(const core::Card& card, const fs::path& user_config, const platform::Environment& environment) {
  const std::string problem = card.agent.empty()
                                  ? ""
                                  : problem_with_agent(config::load_user_config(user_config).agent(card.agent),
                                                       user_config, environment, card.role);
  if (!problem.empty()) {
    throw bad_input("tool_missing", problem);
  }
}

RunPlan plan_run(const git::Repository& repository, const config::Document& run_file, const std::string& base,
                 const platform::Environment& environment) {
  const Strings agents = config::load_user_config(config::user_config_file(environment)).agent_names();
  return plan_run(repository, config::read_run_file(run_file, config::load_project_config(repository.checkout), agents),
                  base, environment);
}

RunPlan plan_run(const git::Repository& repository, config::RunFile file, const std::string& base,
                 const platform::Environment& environment) {
  const fs::path user_config = config::user_config_file(environment);
  const config::UserConfig user = config::load_user_config(user_config);

  RunPlan plan{.run = {.title = file.title,
                       .workspace = file.workspace,
                       .settings = file.config.settings,
                       .place = {repository.checkout, worktrees_root(repository, environment), user_config,
                                 environment.search_path()},
                       .warnings = file.config.warnings},
               .cards = std::move(file.cards)};
  core::Run& run = plan.run;
  const git::Git git = git::Git::quiet(repository.checkout, environment);
  if (run.in_checkout() && !base.empty() && lower(base) != config::k_working_tree) {
    throw bad_input("invalid_argument", "a checkout run starts from the files as they are, so it takes no base");
  }
  if (run.workspace != core::Workspace::folder) {
    plan.named_base = base.empty() ? file.base : base;
    settle_base(run, git, plan.named_base);
    const config::ProjectFiles files = project_files(run, git);
    run.settings.verify = file.config.has_verify ? run.settings.verify : config::detect_verify(files);
    run.settings.setup = file.config.has_setup ? run.settings.setup : config::detect_setup(files);
  } else if (!base.empty()) {
    throw bad_input("invalid_argument", "a folder run starts from no files, so it takes no base");
  }
  if (!run.settings.reproduce.empty()) {
    std::erase(run.settings.verify, run.settings.reproduce);
    run.settings.verify.insert(run.settings.verify.begin(), run.settings.reproduce);
  }
  settle_agents(plan, user, environment);
  warn_of_missing_programs(plan, environment);
  return plan;
}

} // namespace agentd::engine
