#include "agentd/runtimes/clients.hpp"

#include <algorithm>

namespace agentd::runtimes {

const std::vector<Client>& known_clients() {
  static const Strings providers_keys = {
      "ANTHROPIC_API_KEY",  "OPENAI_API_KEY",   "GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY",
      "OPENROUTER_API_KEY", "OPENCODE_API_KEY", "XAI_API_KEY",    "GROQ_API_KEY",   "MISTRAL_API_KEY",
      "DEEPSEEK_API_KEY"};
  static const std::vector<Client> clients = {
      {.name = "codex",
       .api_keys = {"CODEX_API_KEY", "OPENAI_API_KEY"},
       .login_tokens = {"CODEX_ACCESS_TOKEN"},
       .login = "codex login",
       .instructions = {"AGENTS.md"}},
      {.name = "claude",
       .api_keys = {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"},
       .login_tokens = {"CLAUDE_CODE_OAUTH_TOKEN"},
       .login = "claude auth login",
       .instructions = {"CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"}},
      {.name = "cursor", .api_keys = {"CURSOR_API_KEY"}, .login = "cursor-agent login"},
      // In a folder that it does not trust, it starts no MCP server at all.
      {.name = "gemini",
       .api_keys = {"GEMINI_API_KEY", "GOOGLE_API_KEY"},
       .login = "gemini",
       .acp_arguments = {"--acp", "--allowed-mcp-server-names=agentd"},
       .variables = {{"GEMINI_CLI_TRUST_WORKSPACE", "true"}}},
      // By default it asks leave for nothing.
      {.name = "opencode",
       .api_keys = providers_keys,
       .login = "opencode auth login",
       .instructions = {"AGENTS.md", "CLAUDE.md"},
       .acp_arguments = {"acp", "--print-logs", "--log-level=ERROR"},
       .variables = {{"OPENCODE_DISABLE_PROJECT_CONFIG", "1"},
                     {"OPENCODE_PERMISSION", R"({"edit":"ask","bash":"ask"})"}}},
      {.name = "hermes", .api_keys = providers_keys, .login = "hermes setup", .acp_arguments = {"acp"}},
      {.name = "openclaw", .api_keys = providers_keys, .login = "openclaw onboard", .acp_arguments = {"acp"}},
      {.api_keys = providers_keys}};
  return clients;
}

const Client& client_of(const config::AgentProfile& profile) {
  const auto found = std::ranges::find(known_clients(), profile.client, &Client::name);
  return found == known_clients().end() ? known_clients().back() : *found;
}

} // namespace agentd::runtimes
