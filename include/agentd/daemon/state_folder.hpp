#pragma once

#include "agentd/platform/files.hpp"

#include <vector>

namespace agentd::daemon {

struct Address {
  int pid = 0;
  int port = 0;

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port); }
};

/// The files by which a repository's daemon is held and found.
class StateFolder {
public:
  explicit StateFolder(fs::path path) : m_path(std::move(path)) {}

  /// Makes it private and hidden from git.
  void create() const;

  fs::path store_file() const { return m_path / "agentd.db"; }
  fs::path log_file() const { return m_path / "daemon.log"; }

  /// What a daemon cannot serve or be found without.
  std::vector<fs::path> essentials() const;

  std::optional<platform::Descriptor> try_lock() const;
  bool is_locked() const;
  bool is_held_by(int pid) const;

  /// Makes one if there is none. Only the lock's holder may call it.
  std::string ensure_token() const;
  std::string token() const;

  /// The port of the last daemon, or 0.
  int last_port() const;

  void announce(const Address& address) const;
  void withdraw() const;

  /// The daemon that is serving now. A daemon.json that a dead one left is not believed: its port may be anyone's.
  std::optional<Address> find_daemon() const;

private:
  fs::path m_path;
};

/// The panel's sign-in link. The token is in the fragment, which a browser does not send.
inline std::string panel_link(const Address& address, const std::string& token) {
  return address.url() + "/#token=" + token;
}

} // namespace agentd::daemon
