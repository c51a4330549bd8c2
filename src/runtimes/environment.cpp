#include "agentd/runtimes/environment.hpp"

#include "agentd/runtimes/clients.hpp"

namespace agentd::runtimes {
namespace {

/// These describe whoever called agentd, and would make an agent believe that it runs inside another.
void forget_caller(platform::Environment& environment) {
  for (const char* name : {"AGENTD_TASK",
                           "AGENTD_ATTEMPT",
                           "AGENTD_RESULT",
                           "AGENTD_URL",
                           "AGENTD_TASK_TOKEN",
                           k_withheld_variable,
                           "AI_AGENT",
                           "CLAUDECODE",
                           "CLAUDE_PID",
                           "CLAUDE_EFFORT",
                           "CLAUDE_ENV_FILE",
                           "CLAUDE_PROJECT_DIR",
                           "CLAUDE_CODE_ENTRYPOINT",
                           "CLAUDE_CODE_EXECPATH",
                           "CLAUDE_CODE_SSE_PORT",
                           "CLAUDE_CODE_SESSION_ID",
                           "CLAUDE_CODE_SESSION_ATTENDED",
                           "CODEX_CI",
                           "CODEX_VERSION",
                           "CODEX_SESSION_ID",
                           "CODEX_THREAD_ID",
                           "CODEX_TOOL_CALL_ID",
                           "CURSOR_AGENT",
                           "GEMINI_CLI",
                           "OPENCODE",
                           "OPENCODE_PID",
                           "OLDPWD"}) {
    environment.unset(name);
  }
  for (const char* prefix : {"CLAUDE_CODE_CHILD_", "CLAUDE_CODE_MESSAGING_", "CLAUDE_CODE_STARTER_", "CODEX_MANAGED_",
                             "CODEX_SANDBOX", "GEMINI_CLI_IDE_"}) {
    environment.unset_prefix(prefix);
  }
}

Strings all_credentials() {
  // With these an agent could push, or settle the comments and checks that judge its work.
  Strings names = {"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"};
  for (const Client& client : known_clients()) {
    append_new(names, client.api_keys);
    append_new(names, client.login_tokens);
  }
  return names;
}

/// Even `pass_env` does not hand a CLI a key that it would bill in place of its subscription.
void withhold_keys(const Client& client, platform::Environment& environment) {
  Strings withheld;
  for (const std::string& name : client.api_keys) {
    if (!environment.get(name).empty()) {
      withheld.push_back(name);
      environment.unset(name);
    }
  }
  if (!withheld.empty()) {
    environment.set(k_withheld_variable, join(withheld));
  }
}

} // namespace

platform::Environment child_environment(platform::Environment inherited, const config::AgentProfile* agent,
                                        const Strings& pass_env) {
  forget_caller(inherited);
  Strings passed = pass_env;
  if (agent != nullptr) {
    const Client& client = client_of(*agent);
    append_new(passed, client.login_tokens);
    if (agent->auth == config::Auth::api_key) {
      append_new(passed, client.api_keys);
    } else if (agent->runtime != config::RuntimeKind::command) {
      withhold_keys(client, inherited);
    }
  }
  for (const std::string& name : all_credentials()) {
    if (!contains(passed, name)) {
      inherited.unset(name);
    }
  }
  if (agent != nullptr) {
    if (agent->client == "gemini" && agent->auth == config::Auth::subscription) {
      // It would take a key that is not set from the project's .env.
      for (const std::string& name : client_of(*agent).api_keys) {
        inherited.set(name, "");
      }
    }
    inherited.overlay(agent->env);
  }
  return inherited;
}

} // namespace agentd::runtimes
