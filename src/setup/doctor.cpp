// doctor and check_readiness, which share their look at the clients.
#include "agentd/setup/doctor.hpp"

#include "agentd/config/key_file.hpp"
#include "agentd/config/project_config.hpp"
#include "agentd/config/user_config.hpp"
#include "agentd/models/catalog.hpp"
#include "agentd/platform/web_request.hpp"
#include "agentd/sandbox/sandbox.hpp"
#include "agentd/setup/clients.hpp"
#include "agentd/setup/init.hpp"
#include "agentd/setup/readiness.hpp"
#include "agentd/tools/search_sources.hpp"

#include <algorithm>
#include <sstream>

namespace agentd::setup {
namespace {

using Diagnoses = std::vector<Diagnosis>;

/// What one client's files say, in both scopes.
struct ClientState {
  Strings entries; ///< The files that have an MCP entry.
  bool has_skill = false;
  bool skill_differs = false;
  bool has_program = false;
  bool has_settings = false;
  bool allows_tools = false;
  Diagnoses problems; ///< With the entries.
};

std::string install_advice(const Client& client, const ClientFiles& files) {
  return fmt::format("run `agentd install {}{}`", client.name, &files == &client.project ? " --project" : "");
}

void look_at_entry(const Client& client, const ClientFiles& files, const platform::Environment& environment,
                   ClientState& state) {
  const std::string text = platform::read_file(files.servers).value_or("");
  const Json entry = SettingsFile(*client.syntax, files.servers, text).at(client.entry_path);
  if (entry.is_null()) {
    return;
  }
  const std::string file = files.servers;
  const Strings command = command_of(entry);
  state.entries.push_back(file);
  if (member(entry, "enabled") == false || member(entry, "enabled") == "false" || member(entry, "disabled") == true) {
    state.problems.push_back({"", Health::warning, "its entry is turned off", "turn it on in " + file});
  } else if (!command.empty() && !environment.find_program(command.front())) {
    state.problems.push_back({"", Health::broken, fmt::format("{} runs {}, which is not there", file, command.front()),
                              install_advice(client, files)});
  } else if (!contains(command, "mcp")) {
    state.problems.push_back({"", Health::warning, "its entry does not run `agentd mcp`",
                              fmt::format("remove it from {}, and {}", file, install_advice(client, files))});
  }
}

void look_at_skills(const ClientFiles& files, ClientState& state) {
  bool is_complete = true;
  bool differs = false;
  for (const auto& [name, content] : skill_files()) {
    const auto found = platform::read_file(files.skills / name);
    is_complete = is_complete && (found || name.filename() != "SKILL.md");
    differs = differs || found != content;
  }
  state.has_skill = state.has_skill || is_complete;
  state.skill_differs = state.skill_differs || (is_complete && differs);
}

ClientState look_at(const Client& client, const platform::Environment& environment) {
  ClientState state{.allows_tools = client.user.permissions.empty()};
  state.has_program = std::ranges::any_of(client.programs,
                                          [&](const auto& name) { return environment.find_program(name).has_value(); });
  for (const ClientFiles* files : {&client.user, &client.project}) {
    if (files->servers.empty()) {
      continue;
    }
    std::error_code ignored;
    state.has_settings = state.has_settings || fs::exists(files->servers, ignored);
    try {
      look_at_skills(*files, state);
      look_at_entry(client, *files, environment, state);
      if (!files->permissions.empty()) {
        const SettingsFile settings(k_json, files->permissions, platform::read_file(files->permissions).value_or(""));
        state.allows_tools = state.allows_tools || settings.lists(k_allowed_tools, k_agentd_tools);
      }
    } catch (const Error& error) {
      state.problems.push_back(
          {"", Health::warning, error.what(), "mend that file, and " + install_advice(client, *files)});
    }
  }
  return state;
}

/// Everything that keeps the client from using agentd.
Diagnoses obstacles_of(const Client& client, const ClientState& state) {
  Diagnoses obstacles = state.problems;
  const auto add = [&](const std::string& detail, const std::string& mend) {
    obstacles.push_back({"", Health::warning, detail, mend});
  };
  const std::string advice = install_advice(client, client.user);
  if (state.entries.empty()) {
    add("agentd is not installed in it", advice);
  } else if (!state.has_skill) {
    add("the skills are missing", advice);
  } else if (!state.allows_tools) {
    add("it is not allowed to call agentd's tools unasked", advice);
  }
  if (!state.has_program && !client.is_editor) {
    add(fmt::format("{} is not in PATH", client.programs.front()), fmt::format("install {}", client.label));
  }
  return obstacles;
}

Json readiness_of(const Client& client, const platform::Environment& environment) {
  const ClientState state = look_at(client, environment);
  const Diagnoses obstacles = obstacles_of(client, state);
  Strings steps;
  for (const Diagnosis& obstacle : obstacles) {
    append_new(steps, {obstacle.mend});
  }
  const char* level = obstacles.empty() ? "ready" : state.entries.empty() ? "missing" : "partial";
  const std::string headline = client.label + (obstacles.empty() ? " is ready" : ": " + obstacles.front().detail);
  return {{"client", client.name},
          {"label", client.label},
          {"skill_installed", state.has_skill},
          // The roles come with the skill; there are no files for them.
          {"agents_installed", state.has_skill},
          {"cli_present", state.has_program},
          {"bridge_ready", !state.entries.empty() && state.problems.empty()},
          {"config_detected", state.has_settings},
          {"verdict", {{"ready", obstacles.empty()}, {"level", level}, {"headline", headline}}},
          {"next_steps", steps}};
}

void check_client(const Client& client, const platform::Environment& environment, Diagnoses& found) {
  const ClientState state = look_at(client, environment);
  const std::string name = "client " + client.name;
  if (state.entries.empty() && !state.has_program && !state.has_settings) {
    found.push_back({name, Health::ok, "not on this machine"});
    return;
  }
  Diagnoses obstacles = obstacles_of(client, state);
  if (obstacles.empty() && state.skill_differs) {
    obstacles.push_back({"", Health::warning, "its skills are edited, or not those of this version",
                         install_advice(client, client.user) + ", which names the files that it keeps"});
  }
  if (obstacles.empty()) {
    found.push_back({name, Health::ok, "has the skills, and its entry is in " + join(state.entries)});
  }
  for (const Diagnosis& obstacle : obstacles) {
    found.push_back({name, obstacle.health, obstacle.detail, obstacle.mend});
  }
}

Diagnosis check_git(const platform::Environment& environment) {
  // The first with `merge-tree --write-tree`.
  constexpr std::pair k_oldest(2, 38);
  const std::string mend = fmt::format("install git {}.{} or newer", k_oldest.first, k_oldest.second);
  if (!environment.find_program("git")) {
    return {"git", Health::broken, "git is not in PATH", mend};
  }
  const auto result =
      platform::run_process({.arguments = {"git", "--version"}, .directory = "/", .environment = environment});
  const std::string line = first_line(result.out);
  std::pair version(0, 0);
  std::string word;
  char dot = 0;
  std::istringstream(line) >> word >> word >> version.first >> dot >> version.second;
  if (!result.succeeded()) {
    return {"git", Health::broken, "`git --version` " + result.describe(), mend};
  }
  return version < k_oldest ? Diagnosis{"git", Health::broken, line + " is too old", mend}
                            : Diagnosis{"git", Health::ok, line};
}

Diagnosis check_sandbox(const config::UserConfig& user, const platform::Environment& environment) {
  if (user.sandbox.level == config::SandboxLevel::off) {
    return {"sandbox", Health::warning, "it is off, so agents and checks run with all your rights",
            "remove sandbox.level from " + config::user_config_file(environment).string()};
  }
  const std::string problem = sandbox::problem_with_bubblewrap(environment);
  return problem.empty()
             ? Diagnosis{"sandbox", Health::ok, "bubblewrap works; the level is " + name_of(user.sandbox.level)}
             : Diagnosis{"sandbox", Health::broken, problem, sandbox::advice_without_bubblewrap(environment)};
}

/// Few people have every built-in agent, so the absence of the less usual ones is no news.
bool is_expected(const config::AgentProfile& profile, const config::UserConfig& user) {
  const bool is_built_in = profile.name == profile.client && profile.program.starts_with(profile.name);
  return !is_built_in || contains({"codex", "claude", user.default_agent}, profile.name);
}

Diagnosis check_libcurl(Health if_missing) {
  try {
    return {"libcurl", Health::ok, platform::web_library_version()};
  } catch (const Error& error) {
    return {"libcurl", if_missing, error.what(), "install libcurl, which only the built-in agent needs"};
  }
}

void check_models(const config::UserConfig& user, const platform::Environment& environment, Diagnoses& found) {
  const models::Catalog catalog(user, environment);
  bool any_wanted = false;
  for (const config::AgentProfile& profile : user.agents) {
    if (!profile.builtin) {
      continue;
    }
    const bool wanted =
        profile.name != config::k_builtin_agent || !profile.model.empty() || profile.name == user.default_agent;
    const std::string obstacle = catalog.obstacle(profile, "chat");
    const std::string name = "model " + profile.name;
    any_wanted = any_wanted || wanted || obstacle.empty();
    if (obstacle.empty()) {
      found.push_back({name, Health::ok, "it is set up; `agentd models test` asks it"});
    } else if (wanted) {
      found.push_back({name, Health::broken, "this agent has no model to ask", obstacle});
    } else {
      found.push_back({name, Health::ok, "none, which only the built-in agent needs; see `agentd models`"});
    }
  }
  found.push_back(check_libcurl(any_wanted ? Health::broken : Health::warning));
}

void check_agents(const platform::Environment& environment, Diagnoses& found) {
  const fs::path file = config::user_config_file(environment);
  config::UserConfig user;
  try {
    user = config::load_user_config(file);
  } catch (const Error& error) {
    found.push_back({"user config", Health::broken, error.what(), "mend or remove " + file.string()});
    return;
  }
  found.push_back({"user config", Health::ok, fs::exists(file) ? file.string() : "none; the defaults apply"});
  found.push_back(check_sandbox(user, environment));
  try {
    const platform::Environment with_keys = config::with_key_file(environment, file);
    check_models(user, with_keys, found);
    found.push_back({"research", Health::ok, "it can search " + join(tools::usable_sources(*user.web, with_keys))});
  } catch (const Error& error) {
    found.push_back({"key file", Health::broken, error.what(), "mend or remove " + config::key_file(file).string()});
  }
  for (const config::AgentProfile& profile : user.agents) {
    if (profile.builtin) {
      continue;
    }
    platform::Environment own = environment;
    own.overlay(profile.env);
    const std::string name = "agent " + profile.name;
    if (const auto program = own.find_program(profile.program)) {
      found.push_back({name, Health::ok, *program});
    } else if (is_expected(profile, user)) {
      found.push_back({name, profile.name == user.default_agent ? Health::broken : Health::warning,
                       profile.program + " is not in PATH, so this agent cannot be launched",
                       fmt::format("install it, or set agents.{}.program in {}", profile.name, file.string())});
    }
  }
}

Diagnosis check_command(const std::string& name, const std::string& command, Health if_missing,
                        const fs::path& checkout, const platform::Environment& environment) {
  const std::string program = command.substr(0, command.find_first_of(" \t\n;&|<>"));
  if (shell_quote(program) != program) {
    return {name, Health::ok, fmt::format("`{}` (its program was not looked for)", first_line(command))};
  }
  // The shell knows its own commands and keywords.
  const platform::Command lookup{{"/bin/sh", "-c", R"(command -v -- "$0")", program}, checkout, environment};
  if (platform::run_process(lookup).succeeded()) {
    return {name, Health::ok, fmt::format("`{}`", first_line(command))};
  }
  return {name, if_missing, fmt::format("`{}` needs {}, which was not found", first_line(command), program),
          fmt::format("install {}, or change \"{}\" in agentd.yaml", program, name)};
}

void check_project(const fs::path& checkout, const platform::Environment& environment, Diagnoses& found) {
  const fs::path file = checkout / "agentd.yaml";
  Strings setup;
  Strings verify;
  try {
    const config::ProjectConfig project = config::load_project_config(checkout);
    const config::ProjectFiles files = files_on_disk(checkout);
    setup = project.has_setup ? project.settings.setup : config::detect_setup(files);
    verify = project.has_verify ? project.settings.verify : config::detect_verify(files);
  } catch (const Error& error) {
    found.push_back({"project config", Health::broken, error.what(), "mend or remove " + file.string()});
    return;
  }
  found.push_back({"project config", Health::ok, fs::exists(file) ? file.string() : "none; `agentd init` writes one"});
  Health if_missing = Health::broken;
  for (const std::string& command : setup) {
    found.push_back(check_command("setup", command, if_missing, checkout, environment));
    // This command may install the programs of later ones.
    if_missing = Health::warning;
  }
  for (const std::string& command : verify) {
    found.push_back(check_command("verify", command, if_missing, checkout, environment));
  }
  if (verify.empty()) {
    found.push_back({"verify", Health::warning, "there is no check, so runs end as not verified",
                     "put the command that runs your tests under \"verify\" in agentd.yaml"});
  }
}

std::optional<git::Repository> check_repository(const fs::path& folder, const platform::Environment& environment,
                                                Diagnoses& found) {
  try {
    git::Repository repository = git::find_repository(folder, environment);
    if (git::resolve_commit(git::Git::quiet(repository.checkout, environment), "HEAD")) {
      found.push_back({"repository", Health::ok, repository.checkout});
    } else {
      found.push_back({"repository", Health::warning, "it has no commit to start a run from", "commit your files"});
    }
    return repository;
  } catch (const Error& error) {
    found.push_back({"repository", Health::warning, error.what(), "run `agentd doctor` in a checkout to check it too"});
    return std::nullopt;
  }
}

} // namespace

Json check_readiness(const std::string& client, const platform::Environment& environment, const fs::path& checkout) {
  const std::vector<Client> clients = known_clients(environment, checkout);
  Json reports = Json::array();
  bool all_ready = true;
  for (const std::string& name : lower(client) == "all" ? client_names() : Strings{client}) {
    reports.push_back(readiness_of(find_client(clients, name), environment));
    all_ready = all_ready && reports.back()["verdict"]["ready"] == true;
  }
  return {{"ok", true},
          {"home", environment.home().string()},
          {"platform", "linux"},
          {"all_ready", all_ready},
          {"clients", reports}};
}

Diagnoses diagnose(const fs::path& folder, const platform::Environment& environment,
                   const std::function<Diagnosis(const git::Repository&)>& check_daemon) {
  Diagnoses found = {check_git(environment)};
  const auto repository =
      found.front().health == Health::ok ? check_repository(folder, environment, found) : std::nullopt;
  if (repository) {
    found.push_back(check_daemon(*repository));
    check_project(repository->checkout, environment, found);
  }
  check_agents(environment, found);
  for (const Client& client : known_clients(environment, repository ? repository->checkout : fs::path())) {
    check_client(client, environment, found);
  }
  return found;
}

} // namespace agentd::setup
