#include "agentd/engine/agent_home.hpp"

#include "agentd/config/builtin_settings.hpp"
#include "agentd/config/key_file.hpp"
#include "agentd/engine/keys.hpp"

namespace agentd::engine {

const config::AgentProfile& builtin_profile(const config::UserConfig& user, const std::string& agent) {
  const bool has_default = !user.default_agent.empty() && user.agent(user.default_agent).builtin;
  const std::string name = !agent.empty() ? lower(agent) : has_default ? user.default_agent : config::k_builtin_agent;
  if (!contains(user.agent_names(), name)) {
    throw not_found("unknown_agent", unknown_name("agent", agent, user.agent_names()));
  }
  const config::AgentProfile& profile = user.agent(name);
  if (!profile.builtin) {
    throw bad_input("not_builtin",
                    fmt::format(R"("{}" is another program; this is for agents with `runtime: builtin`)", name));
  }
  return profile;
}

AgentHome find_agent_home(const platform::Environment& environment, const std::string& agent) {
  const fs::path file = config::user_config_file(environment);
  const config::UserConfig user = config::load_user_config(file);
  const config::AgentProfile& profile = builtin_profile(user, agent);
  return {profile, config::agent_folder(file, profile.name),
          known_secrets(user, config::with_key_file(environment, file))};
}

} // namespace agentd::engine
