#include "agentd/cli/serving.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/cli/verb_table.hpp"
#include "agentd/daemon/service.hpp"
#include "agentd/util/embedded.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

ExitCode print_service(Invocation& invocation, const daemon::Service& service) {
  const git::Repository& repository = invocation.repository();
  const auto hint = [&](std::string_view words) { return command_hint(invocation.folder.string(), words); };
  if (!service.is_installed()) {
    invocation.print(
        {{"installed", false}, {"running", false}},
        fmt::format("No service for {}. `{}` makes one.", repository.root.string(), hint("service install")));
    return ExitCode::failed;
  }
  const daemon::ServiceState state = service.state();
  const auto address = daemon::StateFolder(repository.state_folder()).find_daemon();
  const bool running = address && address->pid == state.pid;
  const bool lingers = daemon::Service::lingers();
  Strings lines = {running ? fmt::format("The service runs for {} at {}", repository.root.string(), address->url())
                           : fmt::format("The service for {} is {}. `{}` starts it.", repository.root.string(),
                                         state.activity, hint("service install")),
                   "Unit: " + service.file().string()};
  if (!state.failure.empty()) {
    lines.push_back("Its last start failed: " + state.failure);
  }
  if (state.outdated) {
    lines.push_back(
        fmt::format("agentd has been replaced since it started. `{}` restarts it.", hint("service install")));
  }
  lines.emplace_back(!state.enabled ? "It is disabled, so it does not start at login."
                     : lingers      ? "It starts at boot."
                                    : "It starts when you log in and stops when you log out. To have it run from boot: "
                                      "loginctl enable-linger");
  invocation.print({{"installed", true},
                    {"running", running},
                    {"unit", service.name()},
                    {"file", service.file().string()},
                    {"state", state.activity},
                    {"enabled", state.enabled},
                    {"lingers", lingers},
                    {"outdated", state.outdated},
                    {"failure", state.failure},
                    {"pid", running ? Json(state.pid) : Json()},
                    {"url", running ? Json(address->url()) : Json()}},
                   join(lines, "\n"));
  return running ? ExitCode::success : ExitCode::failed;
}

ExitCode manage_service(Invocation& invocation) {
  const Strings actions = {"status", "install", "uninstall"};
  const std::string action = invocation.has("ACTION") ? lower(invocation.value("ACTION")) : actions.front();
  if (!contains(actions, action)) {
    throw bad_input("usage", unknown_name("action", action, actions));
  }
  const std::optional<int> port = serve_options(invocation).port;
  if (port && action != "install") {
    throw bad_input("usage", "--port goes with `agentd service install`");
  }
  if (action == "install") {
    invocation.outside = Outside::creates;
  }
  choose_personal_workspace(invocation);
  const daemon::Service service(invocation.repository().root, platform::Environment::current());
  if (action == "uninstall") {
    const bool removed = service.uninstall();
    invocation.print({{"removed", removed}},
                     removed ? "Stopped and removed " + service.name() : "There was no service.");
    return ExitCode::success;
  }
  if (action == "install") {
    service.install(port);
  }
  return print_service(invocation, service);
}

ExitCode print_completions(Invocation& invocation) {
  const std::string shell = lower(fs::path(invocation.value("SHELL")).filename().string());
  const auto script = find_embedded("templates/system/completion." + shell);
  if (!script) {
    throw bad_input("usage", fmt::format("there are completions for bash, zsh and fish, but not for \"{}\"", shell));
  }
  invocation.print({{"script", *script}}, *script);
  return ExitCode::success;
}

ExitCode print_manual(Invocation& invocation) {
  const std::string page = manual_page();
  invocation.print({{"page", page}}, page);
  return ExitCode::success;
}

} // namespace

std::vector<Verb> system_verbs() {
  return {
      {"service",
       "Keep the daemon running as a systemd user service, for schedules and scripts",
       {{"ACTION", "status (the default), install or uninstall"},
        {"--port", "For install, a fixed port on 127.0.0.1; 0 for none"},
        personal_option()},
       manage_service,
       Outside::joins},
      {"completions",
       "Print the script that completes agentd's commands in a shell",
       {{"SHELL", "bash, zsh or fish", Takes::value, true}},
       print_completions},
      {"manual", "Print the man page's source; read it with `agentd manual | man -l -`", {}, print_manual},
  };
}

} // namespace agentd::cli
