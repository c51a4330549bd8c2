#pragma once

#include "agentd/daemon/daemon.hpp"
#include "agentd/platform/process.hpp"

namespace agentd::daemon {

struct ServiceState {
  std::string activity; ///< systemd's word: "active", "inactive", "failed" and so on.
  bool enabled = false;
  int pid = 0;
  bool outdated = false; ///< Its program has been replaced since it started.
  std::string failure;   ///< Why its last start failed.
};

/// The systemd user unit that keeps one repository's daemon running.
class Service {
public:
  Service(fs::path root, platform::Environment environment);

  std::string name() const { return m_file.filename().string(); }
  const fs::path& file() const { return m_file; }
  bool is_installed() const;

  /// Writes the unit, starts it afresh and has it start at login. If it does not start, the unit is as it was before.
  /// Without a port it keeps the one it has; with 0 it has no fixed one.
  void install(std::optional<int> port) const;

  /// False if it was not installed.
  bool uninstall() const;

  /// Waits until it serves. False if it is not installed or cannot start, and then systemd does not try again.
  bool start() const;

  ServiceState state() const;

  /// Whether the user's services also run while they are logged out.
  static bool lingers();

private:
  std::string unit_text(int port) const;
  platform::ProcessResult try_systemctl(Strings arguments) const;
  std::string systemctl(const Strings& arguments) const;

  fs::path m_root;
  platform::Environment m_environment;
  fs::path m_file;
};

/// What the unit runs: it replaces any daemon that the repository has, and tells systemd when it is ready.
void serve_as_service(const std::function<git::Repository()>& find_repository, const Options& options);

} // namespace agentd::daemon
