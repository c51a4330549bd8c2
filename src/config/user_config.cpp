#include "agentd/config/user_config.hpp"

#include "agentd/config/builtin_settings.hpp"
#include "agentd/config/model_settings.hpp"
#include "agentd/config/run_file.hpp"
#include "agentd/config/web_settings.hpp"

#include <algorithm>
#include <mutex>

namespace agentd::config {
namespace {

const std::vector<AgentProfile>& unlisted_agents() {
  using enum RuntimeKind;
  static const std::vector<AgentProfile> agents = {
      {.name = "codex", .runtime = codex, .program = "codex", .client = "codex"},
      {.name = "claude", .runtime = claude, .program = "claude", .client = "claude"},
      {.name = "cursor", .runtime = cursor, .program = "cursor-agent", .client = "cursor"},
      {.name = "gemini", .runtime = acp, .program = "gemini", .client = "gemini"},
      {.name = "opencode", .runtime = acp, .program = "opencode", .client = "opencode"},
      {.name = "hermes", .runtime = acp, .program = "hermes", .client = "hermes"},
      {.name = "openclaw", .runtime = acp, .program = "openclaw", .client = "openclaw"},
      {.name = k_builtin_agent, .runtime = builtin, .builtin = std::make_shared<BuiltinSettings>()}};
  return agents;
}

/// ACP serves several CLIs, which are told apart by the name of the profile or of its program.
const AgentProfile* known_cli_like(const AgentProfile& profile) {
  const auto found = std::ranges::find_if(unlisted_agents(), [&](const AgentProfile& known) {
    return known.runtime == profile.runtime && (known.runtime != RuntimeKind::acp || known.name == profile.name ||
                                                known.program == fs::path(profile.program).filename());
  });
  return found == unlisted_agents().end() ? nullptr : &*found;
}

void read_program(const Field& field, AgentProfile& profile) {
  profile.program = field["program"].text();
  const AgentProfile* known = known_cli_like(profile);
  profile.client = known != nullptr ? known->client : "";
  profile.program = field["program"].text(known != nullptr ? known->program : "");
  if (profile.program.empty()) {
    field.fail("invalid_value", fmt::format(R"(the agent "{}" needs a "runtime" or a "program")", profile.name));
  }
  for (const Field& argument : field["args"].items()) {
    profile.args.push_back(argument.text());
  }
  for (const std::string& name : field["env"].keys()) {
    profile.env.set(name, field["env"][name].text());
  }
  profile.auth = field["auth"].choice("auth", profile.auth);
}

void read_profile(const Field& field, AgentProfile& profile) {
  profile.runtime = field["runtime"].choice("runtime", profile.runtime);
  const bool is_builtin = profile.runtime == RuntimeKind::builtin;
  Strings known = {"runtime", "model", "max_parallel", "fallback", "prices"};
  append_new(known, is_builtin ? builtin_keys() : Strings{"program", "args", "env", "auth"});
  field.allow_only(known);
  if (!is_builtin) {
    profile.builtin = nullptr;
    read_program(field, profile);
  } else if (const std::string problem = core::problem_with_id(profile.name); problem.empty()) {
    profile = {.name = profile.name,
               .runtime = profile.runtime,
               .builtin = std::make_shared<BuiltinSettings>(read_builtin_settings(field))};
  } else {
    field.fail("invalid_value", "this agent's name is also that of its folder: " + problem);
  }
  profile.model = field["model"].text();
  profile.max_parallel = field["max_parallel"].integer(1, 256, 0);
  profile.fallback = lower(field["fallback"].text());
  if (field["prices"].has_value()) {
    profile.prices = prices_in(field["prices"]);
  }
}

Strings read_host_paths(const Field& field) {
  for (const Field& item : field.items()) {
    if (const std::string path = item.text(); !path.starts_with('/') && !path.starts_with("~/")) {
      item.fail("invalid_path", fmt::format(R"("{}" must start with "/" or "~/")", head(path, 200)));
    }
  }
  return field.texts();
}

SandboxSettings read_sandbox(const Field& field) {
  field.allow_only({"level", "writable", "readable"});
  return {field["level"].choice("sandbox level", SandboxLevel::worktree), read_host_paths(field["writable"]),
          read_host_paths(field["readable"])};
}

} // namespace

Strings UserConfig::agent_names() const {
  Strings names;
  for (const AgentProfile& profile : agents) {
    names.push_back(profile.name);
  }
  return names;
}

const AgentProfile& UserConfig::agent(const std::string& name) const {
  const auto found = std::ranges::find(agents, name, &AgentProfile::name);
  if (found == agents.end()) {
    throw bad_input("unknown_agent", unknown_name("agent", name, agent_names()));
  }
  return *found;
}

fs::path user_config_file(const platform::Environment& environment) {
  return environment.config_home() / "agentd" / "config.yaml";
}

UserConfig load_user_config(const fs::path& file) {
  return parse_user_config(platform::read_file(file).value_or(""), file);
}

UserConfig parse_user_config(const std::string& text, const fs::path& file) {
  UserConfig config{.agents = unlisted_agents()};
  const Document document = Document::parse(text, file);
  const Field root(document);
  root.allow_only({"default_agent", "agents", "providers", "models", "web", "sandbox", "pass_env", "notify",
                   "retention", "pool_size"});
  for (const std::string& name : root["agents"].keys()) {
    auto profile = std::ranges::find(config.agents, lower(name), &AgentProfile::name);
    if (profile == config.agents.end()) {
      profile = config.agents.insert(profile, {.name = lower(name)});
    }
    if (profile->name == core::k_owner || profile->name == "command" ||
        (profile->name == core::k_no_agent && lower(root["agents"][name]["runtime"].text()) == "builtin")) {
      root["agents"][name].fail("invalid_value",
                                fmt::format(R"("{}" has a meaning of its own; choose another name)", name));
    }
    read_profile(root["agents"][name], *profile);
  }
  check_agent_name(root["default_agent"], config.agent_names());
  config.default_agent = lower(root["default_agent"].text());

  for (const std::string& name : root["agents"].keys()) {
    const Field fallback = root["agents"][name]["fallback"];
    if (fallback.has_value() && !contains(config.agent_names(), lower(fallback.text()))) {
      fallback.fail("unknown_agent", unknown_name("agent", fallback.text(), config.agent_names()));
    }
  }
  config.models = std::make_shared<ModelSettings>(read_model_settings(root));
  config.web = std::make_shared<WebSettings>(read_web_settings(root["web"]));
  config.sandbox = read_sandbox(root["sandbox"]);
  config.pass_env = root["pass_env"].texts();
  config.notify = root["notify"].text();
  config.retention = root["retention"].duration(config.retention);
  config.pool_size = root["pool_size"].integer(0, 256, config.pool_size);
  return config;
}

std::shared_ptr<const UserConfig> user_config_in_force(const fs::path& file) {
  static std::mutex mutex;
  static std::map<fs::path, std::pair<std::string, std::shared_ptr<const UserConfig>>> known;
  const std::lock_guard lock(mutex);
  auto& [read_at, config] = known[file];
  if (const std::string now = platform::fingerprint(file); !config || now != read_at) {
    try {
      config = std::make_shared<UserConfig>(load_user_config(file));
    } catch (const Error& error) {
      if (!config) {
        throw;
      }
      auto kept = std::make_shared<UserConfig>(*config);
      kept->problem = error.what();
      config = kept;
    }
    read_at = now;
  }
  return config;
}

} // namespace agentd::config
