#include "agentd/daemon/service.hpp"

#include "agentd/daemon/link.hpp"
#include "agentd/platform/service_report.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/embedded.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>

#include <pwd.h>
#include <unistd.h>

namespace agentd::daemon {
namespace {

constexpr fs::perms k_unit_permissions =
    fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read | fs::perms::others_read;

/// The folder's name, in characters that a unit's name may have.
std::string label_of(const fs::path& root) {
  std::string label = root.filename().string().substr(0, 40);
  std::ranges::replace_if(label, [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '-'; }, '_');
  return label;
}

/// One word of a unit's setting: see systemd.syntax(7).
std::string unit_word(std::string_view text) {
  std::string word = "\"";
  for (const unsigned char byte : text) {
    if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\') {
      word += fmt::format("\\x{:02x}", byte);
    } else {
      word.append(byte == '%' ? 2 : 1, static_cast<char>(byte));
    }
  }
  return word + '"';
}

/// The port in a unit's text, or 0.
int fixed_port(const std::string& unit) {
  constexpr std::string_view k_lead = "\" --port ";
  const auto found = unit.find(k_lead);
  return found == std::string::npos ? 0 : std::atoi(unit.c_str() + found + k_lead.size());
}

} // namespace

Service::Service(fs::path root, platform::Environment environment)
    : m_root(std::move(root)), m_environment(std::move(environment)),
      m_file(m_environment.config_home() / "systemd" / "user" /
             fmt::format("agentd-{}-{}.service", label_of(m_root), sha256_hex(m_root.string()).substr(0, 8))) {}

bool Service::is_installed() const {
  std::error_code unreadable;
  return fs::exists(m_file, unreadable);
}

std::string Service::unit_text(int port) const {
  const std::string program = platform::executable_path().string();
  if (program.find_first_of("\"'\\\t\n") != std::string::npos) {
    throw bad_input("unusable_path", fmt::format("systemd runs no program whose path has a quote, a backslash or a "
                                                 "control character; move agentd away from {}",
                                                 program));
  }
  // After ":", a "$" is an ordinary character.
  std::string command = fmt::format("{} serve --service -C {}", unit_word(":" + program), unit_word(m_root.string()));
  if (port != 0) {
    command += fmt::format(" --port {}", port);
  }
  Strings variables = {unit_word("PATH=" + m_environment.search_path())};
  for (const std::string name : {"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"}) {
    if (const std::string value = m_environment.get(name); !value.empty()) {
      variables.push_back(unit_word(fmt::format("{}={}", name, value)));
    }
  }
  return fill_template(find_embedded("templates/system/agentd.service").value_or(""),
                       {{"label", label_of(m_root)}, {"command", command}, {"environment", join(variables, " ")}});
}

platform::ProcessResult Service::try_systemctl(Strings arguments) const {
  if (!m_environment.find_program("systemctl")) {
    return {.code = 127, .err = "systemctl was not found"};
  }
  arguments.insert(arguments.begin(), {"systemctl", "--user"});
  return platform::run_process({.arguments = arguments, .environment = m_environment});
}

std::string Service::systemctl(const Strings& arguments) const {
  const platform::ProcessResult result = try_systemctl(arguments);
  if (result.succeeded()) {
    return result.out;
  }
  const std::string reason(trim(result.err));
  if (try_systemctl({"show", "--property=Version"}).succeeded()) {
    throw Error(ErrorKind::unavailable, "service_failed", fmt::format("systemctl {}: {}", arguments.front(), reason));
  }
  throw Error(ErrorKind::unavailable, "no_systemd",
              fmt::format("systemd does not manage services for this user here ({}). After su or sudo, log in as the "
                          "user. Without systemd, have `agentd -C {} serve --detach` run at start-up, as with @reboot "
                          "in a crontab",
                          reason, shell_quote(m_root.string())));
}

void Service::install(std::optional<int> port) const {
  const std::optional<std::string> before = platform::read_file(m_file);
  const std::string text = unit_text(port.value_or(fixed_port(before.value_or(""))));
  try_systemctl({"reset-failed", name()});
  state(); // Nothing is written if there is no systemd.
  fs::create_directories(m_file.parent_path());
  platform::replace_file(m_file, text, k_unit_permissions);
  systemctl({"daemon-reload"});
  const platform::ProcessResult started = try_systemctl({"restart", name()});
  if (started.succeeded()) {
    systemctl({"enable", name()});
    return;
  }
  const std::string failure = state().failure;
  try_systemctl({"stop", name()});
  try_systemctl({"reset-failed", name()});
  if (before) {
    platform::replace_file(m_file, *before, k_unit_permissions);
  } else {
    fs::remove(m_file);
  }
  systemctl({"daemon-reload"});
  start();
  throw Error(ErrorKind::unavailable, "service_failed",
              fmt::format("the service did not start: {}", failure.empty() ? trim(started.err) : failure));
}

bool Service::uninstall() const {
  if (!is_installed()) {
    return false;
  }
  systemctl({"disable", "--now", name()});
  fs::remove(m_file);
  try_systemctl({"reset-failed", name()});
  systemctl({"daemon-reload"});
  return true;
}

bool Service::start() const {
  if (!is_installed()) {
    return false;
  }
  try_systemctl({"reset-failed", name()}); // Else a few stops in a row would reach systemd's limit on starts.
  if (try_systemctl({"start", name()}).succeeded()) {
    return true;
  }
  try_systemctl({"stop", name()}); // Each further try would end the daemon that is started in its place.
  return false;
}

ServiceState Service::state() const {
  std::map<std::string, std::string> properties;
  for (const std::string& line :
       split(systemctl({"show", "--property=ActiveState,UnitFileState,MainPID,StatusText", name()}), '\n')) {
    const auto equals = line.find('=');
    properties[line.substr(0, equals)] = line.substr(equals + 1);
  }
  std::error_code gone;
  const fs::path program = fs::read_symlink(fs::path("/proc") / properties["MainPID"] / "exe", gone);
  return {.activity = properties["ActiveState"],
          .enabled = properties["UnitFileState"] == "enabled",
          .pid = std::atoi(properties["MainPID"].c_str()),
          .outdated = program.string().ends_with(" (deleted)"),
          .failure = properties["StatusText"]};
}

bool Service::lingers() {
  const passwd* user = getpwuid(getuid());
  std::error_code unreadable;
  return user != nullptr && fs::exists(fs::path("/var/lib/systemd/linger") / user->pw_name, unreadable);
}

void serve_as_service(const std::function<git::Repository()>& find_repository, const Options& options) {
  const platform::ServiceReport report;
  try {
    const git::Repository repository = find_repository();
    while (!serve(repository, options, [&](const Address& /*address*/) { report.send("READY=1"); })) {
      stop_daemon(repository);
    }
  } catch (const std::exception& error) {
    report.send("STATUS=" + printable_line(error.what()));
    throw;
  }
}

} // namespace agentd::daemon
