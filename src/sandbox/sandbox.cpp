#include "agentd/sandbox/sandbox.hpp"

#include "agentd/config/key_file.hpp"
#include "agentd/platform/paths.hpp"
#include "agentd/platform/sanitizer.hpp"
#include "agentd/sandbox/user_files.hpp"

#include <algorithm>
#include <ranges>

#include <unistd.h>

namespace agentd::sandbox {
namespace {

constexpr const char* k_marker = "/run/agentd-sandbox";

/// Each costs nearly a millisecond, and more as they grow in number.
constexpr std::size_t k_most_scope_mounts = 100;

/// What programs need of /run, where sockets of the system and the desktop would otherwise answer.
constexpr const char* k_needed_from_run =
    "/etc/resolv.conf /run/nscd /run/systemd/resolve /run/current-system /run/postgresql /run/mysqld";

/// In the user's checkout, what git, agentd, editors and agents obey.
constexpr const char* k_project_settings =
    ".git agentd.yaml .mcp.json opencode.json .agents .claude .codex .cursor .gemini .opencode .vscode .husky .envrc";

Strings launcher_for(const Layout& layout, const platform::Environment& environment) {
  const auto bubblewrap = environment.find_program("bwrap");
  if (!bubblewrap) {
    throw Error(ErrorKind::unavailable, "sandbox_failed",
                "the sandbox needs bubblewrap, whose program bwrap is not in PATH");
  }
  Strings launcher = {*bubblewrap, "--unshare-user-try", "--unshare-pid", "--unshare-ipc", "--as-pid-1", "--cap-drop",
                      "ALL"};
  std::ranges::move(layout.arguments(), std::back_inserter(launcher));
  if (geteuid() == 0) {
    // Root needs no capability to set kernel.core_pattern, and bubblewrap leaves that writable.
    launcher.insert(launcher.end(), {"--ro-bind", "/proc/sys", "/proc/sys"});
  }
  if (!layout.is_writable(k_marker)) { // On the host it would outlast the sandbox.
    launcher.insert(launcher.end(), {"--dir", k_marker});
  }
  launcher.emplace_back("--");
  return launcher;
}

Layout with_private_folders(const platform::Environment& environment) {
  Layout layout;
  for (const char* folder : {"/tmp", "/var/tmp", "/run"}) {
    layout.make_scratch(folder);
  }
  layout.make_scratch(environment.get("XDG_RUNTIME_DIR"));
  return layout;
}

void open_workspace(Layout& layout, const Cell& cell) {
  // Named, so that they are neither hidden nor made writable with a folder above them.
  layout.allow_reads(cell.readable);
  if (cell.repository) {
    for (const fs::path& folder : {cell.repository->root, cell.repository->checkout, cell.repository->common_dir}) {
      layout.allow_reads(folder);
    }
  }
  // As a mount of its own the worktree cannot be swapped for a link, which the next sandbox would make writable.
  layout.allow_writes(cell.worktree_home);
  layout.allow_writes(cell.workspace);
  for (const std::string& folder : cell.out_of_scope | std::views::take(k_most_scope_mounts)) {
    if (!fs::is_symlink(cell.workspace / folder)) {
      layout.protect(cell.workspace / folder);
    }
  }
  if (cell.worktree_home.empty()) {
    for (const std::string& name : split(k_project_settings, ' ')) {
      layout.protect(cell.workspace / name);
    }
  }
}

void hide_settings(Layout& layout, const fs::path& user_config) {
  if (layout.is_writable(user_config)) {
    make_if_absent(user_config.parent_path());
  }
  layout.hide(user_config.parent_path());
  // Each may be a link into a folder of dotfiles.
  for (const fs::path& own : {user_config, config::key_file(user_config), user_config.parent_path() / "agents"}) {
    layout.hide(own);
  }
}

void hide_own_files(Layout& layout, const Cell& cell, const platform::Environment& environment) {
  hide_settings(layout, cell.user_config);
  // An evaluation's runs have settings of their own.
  if (const fs::path usual = config::user_config_file(environment); usual != cell.user_config) {
    hide_settings(layout, usual);
  }
  layout.hide(cell.repository ? cell.repository->state_folder() : fs::path());
  for (const fs::path& secret : cell.secrets) {
    layout.hide(secret);
  }
}

/// Keeps readable what a text names in /tmp.
void keep_mentioned(Layout& layout, const std::string& text) {
  constexpr std::string_view k_start = "/tmp/";
  for (auto at = text.find(k_start); at != std::string::npos; at = text.find(k_start, at + 1)) {
    const fs::path path = text.substr(at, text.find_first_of("/ \t\n\"'`:;,&|<>()", at + k_start.size()) - at);
    if (std::error_code absent; fs::is_directory(path, absent) || fs::is_regular_file(path, absent)) {
      layout.keep(path);
    }
  }
}

void keep_programs(Layout& layout, const Cell& cell, const platform::Environment& environment) {
  Strings texts = cell.command_lines;
  if (cell.agent != nullptr) {
    append_new(texts, cell.agent->args);
    layout.keep(environment.find_program(cell.agent->program).value_or(""));
  }
  for (const std::string& variable : split(environment.to_block(), '\0')) {
    if (!contains(credential_variables(), variable.substr(0, variable.find('=')))) {
      texts.push_back(variable);
    }
  }
  for (const std::string& text : texts) {
    keep_mentioned(layout, text);
  }
  for (const std::string& path : split(k_needed_from_run, ' ')) {
    layout.keep(cell.offline && path != "/run/current-system" ? "" : path); // The others reach a network or a server.
  }
  layout.keep(cell.repository ? cell.repository->root : cell.workspace);
  layout.keep(environment.home());
  layout.reveal(platform::executable_path());
  layout.allow_writes(platform::sanitizer_log());
  for (const std::string& folder : split(environment.search_path(), ':')) {
    layout.keep(folder);
    if (!folder.starts_with((cell.workspace / "").string()) && folder != cell.workspace) {
      layout.protect(folder); // The user runs what is there.
    }
  }
}

fs::path expanded(const std::string& path, const platform::Environment& environment) {
  return path.starts_with("~/") ? environment.home() / path.substr(2) : fs::path(path);
}

Layout layout_of(const Cell& cell, const config::UserConfig& user, const platform::Environment& environment,
                 const platform::Environment& own) {
  Layout layout = with_private_folders(environment);
  for (const fs::path& folder : cell.skills) { // First, so that a link to a hidden folder does not open it.
    if (!platform::path_below(platform::real_path(folder), platform::real_path(cell.workspace))) {
      layout.allow_reads(folder);
    }
  }
  share_tool_caches(layout, own, cell.workspace);
  hide_credentials(layout, environment);
  hide_clients(layout, environment);
  for (const config::AgentProfile& profile : user.agents) {
    if (!profile.env.to_block().empty()) {
      platform::Environment theirs = environment;
      theirs.overlay(profile.env);
      hide_clients(layout, theirs);
    }
  }
  layout.hide(environment.state_home() / "agentd");
  open_client(layout, cell.agent != nullptr ? cell.agent->client : "", own);
  open_workspace(layout, cell);
  for (const std::string& path : user.sandbox.writable) {
    make_if_absent(expanded(path, environment));
    layout.allow_writes(expanded(path, environment));
  }
  protect_client_settings(layout, own);
  hide_own_files(layout, cell, environment);
  layout.allow_reads(cell.attachments);
  keep_programs(layout, cell, own);
  for (const std::string& path : user.sandbox.readable) {
    layout.reveal(expanded(path, environment));
  }
  return layout;
}

} // namespace

void confine(platform::Command& command, const Cell& cell, const config::UserConfig& user,
             const platform::Environment& environment) {
  platform::Environment& own = command.environment;
  for (const char* name : {"TMP", "TEMP", "TEMPDIR"}) {
    own.unset(name);
  }
  own.set("TMPDIR", "/tmp");
  command.launcher = launcher_for(layout_of(cell, user, environment, own), environment);
  if (cell.offline) {
    command.launcher.insert(command.launcher.begin() + 1, "--unshare-net");
  }
  // Finding its store on another mount, pnpm would start a new one beside the project.
  if (fs::exists(cell.workspace / "pnpm-lock.yaml") || fs::exists(cell.workspace / "pnpm-workspace.yaml")) {
    for (const char* name : {"npm_config_store_dir", "pnpm_config_store_dir"}) {
      own.set(name, pnpm_store(own));
    }
  }
}

std::string problem_with_bubblewrap(const platform::Environment& environment) {
  try {
    platform::Command trial{.arguments = {"/bin/sh", "-c", ":"},
                            .directory = "/",
                            .environment = environment,
                            .timeout = std::chrono::minutes(1)};
    trial.launcher = launcher_for(with_private_folders(environment), environment);
    const platform::ProcessResult result = platform::run_process(trial);
    return result.succeeded() ? "" : "a trial of the sandbox " + result.describe();
  } catch (const Error& error) {
    return error.what();
  }
}

std::string advice_without_bubblewrap(const platform::Environment& environment) {
  return fmt::format("install bubblewrap and allow it user namespaces or, to run agents and checks with all your "
                     "rights, put `sandbox: {{level: off}}` in {}",
                     config::user_config_file(environment).string());
}

bool is_inside() {
  return fs::exists(k_marker);
}

} // namespace agentd::sandbox
