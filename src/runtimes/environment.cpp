#include "agentd/runtimes/environment.hpp"

namespace agentd::runtimes {

platform::Environment child_environment(platform::Environment inherited, const config::AgentProfile* agent,
                                        const Strings& /*pass_env*/) {
  // These describe whoever called agentd, and would make an agent believe that it runs inside another.
  for (const char* name : {"AGENTD_TASK", "AGENTD_ATTEMPT", "AGENTD_RESULT", "AGENTD_URL", "AGENTD_TASK_TOKEN",
                           "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR",
                           "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_THREAD_ID", "OLDPWD"}) {
    inherited.unset(name);
  }
  if (agent != nullptr) {
    inherited.overlay(agent->env);
  }
  return inherited;
}

} // namespace agentd::runtimes
