#pragma once

#include "agentd/platform/environment.hpp"
#include "agentd/util/duration.hpp"
#include "agentd/util/names.hpp"

#include <array>
#include <memory>

namespace agentd::config {

struct BuiltinSettings;
struct ModelSettings;
struct WebSettings;

/// The profile of the built-in agent that exists without being listed.
constexpr const char* k_builtin_agent = "builtin";

enum class RuntimeKind { codex, claude, cursor, acp, command, builtin };
constexpr auto enum_names(RuntimeKind /*unused*/) {
  return std::array{"codex", "claude", "cursor", "acp", "command", "builtin"};
}

/// What a CLI is to bill.
enum class Auth { subscription, api_key };
constexpr auto enum_names(Auth /*unused*/) {
  return std::array{"subscription", "api_key"};
}

enum class SandboxLevel { worktree, scope, off };
constexpr auto enum_names(SandboxLevel /*unused*/) {
  return std::array{"worktree", "scope", "off"};
}

/// In USD for a million tokens.
struct Prices {
  double input = 0;
  double cached_input = 0;
  double output = 0;
};

struct AgentProfile {
  std::string name;
  RuntimeKind runtime = RuntimeKind::command;
  std::string program;
  Strings args;
  platform::Environment env; ///< May hold keys: never store, log or serve it.
  std::string model;
  std::string client; ///< Which of the built-in agents' CLIs it runs, or "".
  Auth auth = Auth::subscription;
  int max_parallel = 0;                           ///< In the whole daemon; 0 is no limit.
  std::string fallback;                           ///< The agent that takes its tasks while it is at a usage limit.
  std::optional<Prices> prices;                   ///< For a CLI that reports tokens but no cost.
  std::shared_ptr<const BuiltinSettings> builtin; ///< Set if, and only if, that is its runtime.
};

/// Paths are absolute or start with "~/".
struct SandboxSettings {
  SandboxLevel level = SandboxLevel::worktree;
  Strings writable;
  Strings readable; ///< Of those that are hidden by default.
};

/// The settings that a repository cannot give.
struct UserConfig {
  std::string default_agent;
  std::vector<AgentProfile> agents;
  std::shared_ptr<const ModelSettings> models;
  std::shared_ptr<const WebSettings> web;
  SandboxSettings sandbox;
  Strings pass_env; ///< Agents' keys that every child may see.
  std::string notify;
  Millis retention = std::chrono::days(30);
  int pool_size = 4;
  std::string problem; ///< Why these are not the file's present settings.

  Strings agent_names() const;

  /// Throws `unknown_agent`.
  const AgentProfile& agent(const std::string& name) const;
};

fs::path user_config_file(const platform::Environment& environment);

/// The built-in profiles with the file on top, if there is one.
UserConfig load_user_config(const fs::path& file);

/// The same as if the file held this text.
UserConfig parse_user_config(const std::string& text, const fs::path& file);

/// The same for work under way, which a slip in the editor must not fail: reread when the file has changed, and while
/// it cannot be read, the last that could.
std::shared_ptr<const UserConfig> user_config_in_force(const fs::path& file);

} // namespace agentd::config
