// The folders in which coding agents keep their state, login and settings.
#include "agentd/sandbox/user_files.hpp"

namespace agentd::sandbox {
namespace {

struct ClientFolder {
  const char* client;
  const char* places;
  const char* settings = ""; ///< What later sessions obey or run. Folders end in a slash; "?" marks what is not made.
  const char* scratch = "";  ///< Folders of scripts and sockets that the user's own sessions are using.
};

constexpr ClientFolder k_folders[] = {
    {"codex", "$CODEX_HOME ~/.codex",
     "config.toml hooks.json AGENTS.md .env rules/ skills/ prompts/ plugins/ ?agents ?hooks ?packages ?bin ?worktrees",
     "shell_snapshots tmp app-server-control"},
    {"claude", "$CLAUDE_CONFIG_DIR ~/.claude",
     "settings.json settings.local.json CLAUDE.md hooks/ skills/ commands/ agents/ rules/ plugins/ ?.claude.json "
     "?.config.json ?output-styles ?scripts ?local",
     "shell-snapshots session-env ide"},
    {"gemini", "$GEMINI_CLI_HOME/.gemini ~/.gemini",
     "settings.json trustedFolders.json GEMINI.md extensions/ commands/ skills/ policies/ ?.env ?hooks ?agents"},
    {"cursor", "~/.cursor", "mcp.json hooks.json rules/ skills/ commands/ ?hooks ?extensions ?worktrees"},
    {"cursor", "$XDG_CONFIG_HOME/cursor"},
    {"opencode", "$XDG_DATA_HOME/opencode", "?worktree", "bin"},
    {"opencode", "$XDG_STATE_HOME/opencode"},
    {"hermes", "$HERMES_HOME ~/.hermes", "hooks/ plugins/ ?config.yaml ?.env ?skills ?cron ?hermes-agent ?bin"},
    {"openclaw", "$OPENCLAW_STATE_DIR ~/.openclaw", "hooks/ extensions/ ?openclaw.json ?.env ?skills ?cron"},
};

/// Settings that lie outside a client's folder. It may read them, and they may hold keys. OpenCode does
/// not start if it can neither find nor write that file.
constexpr ClientFolder k_outside_settings[] = {{"claude", "~/.claude.json"},
                                               {"opencode", "$XDG_CONFIG_HOME/opencode", ".gitignore"}};

std::optional<std::string> empty_content(const std::string& name) {
  if (name.ends_with('/')) {
    return std::nullopt;
  }
  return name == "mcp.json" ? "{\"mcpServers\": {}}\n" : name.ends_with(".json") ? "{}\n" : "";
}

void protect_folder(Layout& layout, const ClientFolder& known, const fs::path& folder) {
  for (const std::string& name : split(known.settings, ' ')) {
    const bool is_made = !name.starts_with('?');
    if (is_made) {
      make_if_absent(folder / name, empty_content(name));
    }
    layout.protect(folder / name.substr(is_made ? 0 : 1));
  }
  for (const std::string& name : split(known.scratch, ' ')) {
    make_if_absent(folder / name);
    layout.make_scratch(folder / name);
  }
  // Profiles, instructions, and the scripts that settings name.
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (contains({".toml", ".md", ".sh", ".py", ".js", ".mjs", ".ts"}, entry.path().extension().string())) {
      layout.protect(entry.path());
    }
  }
}

} // namespace

void hide_clients(Layout& layout, const platform::Environment& environment) {
  for (const ClientFolder& known : k_folders) {
    for (const std::string& place : split(known.places, ' ')) {
      layout.hide(locate(place, environment));
    }
  }
  for (const ClientFolder& known : k_outside_settings) {
    layout.hide(locate(known.places, environment));
  }
}

void open_client(Layout& layout, const std::string& client, const platform::Environment& environment) {
  for (const ClientFolder& known : k_folders) {
    if (client == known.client) {
      make_if_absent(locate(known.places, environment));
      layout.allow_writes(locate(known.places, environment));
    }
  }
  for (const ClientFolder& known : k_outside_settings) {
    if (client == known.client) {
      const fs::path path = locate(known.places, environment);
      make_if_absent(path, path.has_extension() ? empty_content(path) : std::nullopt);
      for (const std::string& name : split(known.settings, ' ')) {
        make_if_absent(path / name, "");
      }
      layout.allow_reads(path);
    }
  }
}

void protect_client_settings(Layout& layout, const platform::Environment& environment) {
  for (const ClientFolder& known : k_folders) {
    if (const fs::path folder = locate(known.places, environment);
        layout.is_writable(folder) && fs::is_directory(folder)) {
      protect_folder(layout, known, folder);
    }
  }
}

} // namespace agentd::sandbox
