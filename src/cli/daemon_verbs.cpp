#include "agentd/cli/serving.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/config/field.hpp"
#include "agentd/daemon/personal.hpp"
#include "agentd/daemon/service.hpp"
#include "agentd/platform/system.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

constexpr int k_highest_port = 65535;

bool open_browser(const std::string& link) {
  const auto environment = platform::Environment::current();
  for (const std::string& program : {environment.get("BROWSER"), std::string("xdg-open")}) {
    if (!program.empty() && environment.find_program(program)) {
      platform::launch_and_forget({program, link});
      return true;
    }
  }
  tell("note: neither $BROWSER nor xdg-open was found; open the link yourself");
  return false;
}

void announce(Invocation& invocation, const daemon::Address& address, std::string_view state) {
  const std::string link =
      daemon::panel_link(address, daemon::StateFolder(invocation.repository().state_folder()).token());
  invocation.print(
      {{"url", address.url()}, {"link", link}, {"pid", address.pid}},
      fmt::format("agentd {} {} at {}\nPanel: {}", state, invocation.repository().root.string(), address.url(), link));
  if (invocation.has("open")) {
    open_browser(link);
  }
}

/// An open event stream keeps a daemon from leaving.
void keep_alive(daemon::Link& link) {
  try {
    link.stream("/events?run=none", [](std::string_view /*line*/) { return true; });
  } catch (const Error& error) {
    if (error.code() != "connection_lost") {
      throw;
    }
  }
}

ExitCode serve(Invocation& invocation) {
  const daemon::Options options = serve_options(invocation);
  if (invocation.has("service")) {
    invocation.outside = Outside::refuses; // A repository that is gone must not become the personal workspace.
    daemon::serve_as_service([&] { return invocation.repository(); }, options);
    return ExitCode::success;
  }
  const git::Repository& repository = invocation.repository();
  if (invocation.has("detach")) {
    const std::string failure = platform::start_detached([&](const std::function<void()>& ready) {
      if (!daemon::serve(repository, options, [&](const daemon::Address& /*address*/) { ready(); })) {
        ready();
      }
    });
    if (!failure.empty()) {
      throw Error(ErrorKind::unavailable, "daemon_unavailable", failure);
    }
    announce(invocation, invocation.link().address(), "serves");
  } else if (!daemon::serve(repository, options,
                            [&](const daemon::Address& address) { announce(invocation, address, "serves"); })) {
    const daemon::Address address = invocation.link().address();
    if (options.port.value_or(0) != 0 && options.port != address.port) {
      tell("note: to change its port, run `agentd stop` first");
    }
    announce(invocation, address, "already serves");
    keep_alive(invocation.link());
  }
  return ExitCode::success;
}

ExitCode stop(Invocation& invocation) {
  const bool was_running = daemon::stop_daemon(invocation.repository());
  invocation.print({{"stopped", was_running}}, was_running ? "Stopped." : "No daemon was running.");
  return ExitCode::success;
}

ExitCode print_url(Invocation& invocation) {
  const std::string url = invocation.link().address().url();
  invocation.print({{"url", url}}, url);
  return ExitCode::success;
}

ExitCode print_token(Invocation& invocation) {
  const std::string token = invocation.link().token();
  invocation.print({{"token", token}}, token);
  return ExitCode::success;
}

ExitCode open_panel(Invocation& invocation) {
  choose_personal_workspace(invocation);
  const daemon::Address address = invocation.link().address();
  const std::string link = daemon::panel_link(address, invocation.link().token());
  const bool opened = !invocation.has("print") && open_browser(link);
  invocation.print({{"url", address.url()}, {"link", link}}, opened ? "Opened " + address.url() : link);
  return ExitCode::success;
}

} // namespace

daemon::Options serve_options(const Invocation& invocation) {
  const auto document =
      config::Document::of({{"port", invocation.value("port")}, {"idle-timeout", invocation.value("idle-timeout")}});
  const config::Field given(document);
  daemon::Options options;
  if (invocation.has("port")) {
    options.port = given["port"].integer(0, k_highest_port, 0);
  }
  if (invocation.has("idle-timeout")) {
    options.idle_timeout = given["idle-timeout"].duration(Millis(0));
  }
  return options;
}

Option personal_option() {
  return {"--personal", "For your personal workspace, also from inside a repository", Takes::nothing};
}

void choose_personal_workspace(Invocation& invocation) {
  if (invocation.has("personal")) {
    const auto environment = platform::Environment::current();
    daemon::create_personal_workspace(environment);
    invocation.folder = daemon::personal_workspace(environment);
  }
}

std::vector<Verb> daemon_verbs() {
  return {
      {"serve",
       "Serve the panel and the API until stopped",
       {{"--port", "The port on 127.0.0.1; by default the last one used, else 9876, else a free one"},
        {"--open", "Open the panel in a browser", Takes::nothing},
        {"--detach", "Go into the background", Takes::nothing},
        {"--idle-timeout", "Leave after this long with nothing to do, such as 10m"},
        {"--service", "As the systemd unit does: replace a running daemon, and print no token", Takes::nothing}},
       serve,
       Outside::creates},
      {"stop", "Stop the daemon; unfinished runs resume at its next start", {}, stop, Outside::joins},
      {"url", "Print the daemon's address", {}, print_url, Outside::joins},
      {"token", "Print the token for the REST API", {}, print_token, Outside::joins},
      {"open",
       "Open the panel in a browser",
       {{"--print", "Print the sign-in link instead", Takes::nothing}, personal_option()},
       open_panel,
       Outside::creates},
  };
}

} // namespace agentd::cli
