#include "agentd/daemon/state_folder.hpp"

#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

namespace agentd::daemon {
namespace {

constexpr fs::perms k_private = fs::perms::owner_read | fs::perms::owner_write;

std::string read_line(const fs::path& file) {
  return std::string(trim(platform::read_file(file).value_or("")));
}

int number_at(const Json& value) {
  return value.is_number_unsigned() ? value.get<int>() : 0;
}

} // namespace

void StateFolder::create() const {
  fs::create_directories(m_path);
  fs::permissions(m_path, fs::perms::owner_all);
  const Strings rules = split(platform::read_file(m_path / ".gitignore").value_or(""), '\n');
  if (rules.empty() || trim(rules.back()) != "*") {
    platform::open_for_append(m_path / ".gitignore").write(rules.empty() ? "*\n" : "\n*\n");
  }
}

std::vector<fs::path> StateFolder::essentials() const {
  return {m_path.parent_path(), m_path, store_file(), m_path / "daemon.lock", m_path / "daemon.json", m_path / "token"};
}

std::optional<platform::Descriptor> StateFolder::try_lock() const {
  return platform::try_lock(m_path / "daemon.lock");
}
bool StateFolder::is_locked() const {
  return platform::lock_holder(m_path / "daemon.lock").has_value();
}

bool StateFolder::is_held_by(int pid) const {
  const auto holder = platform::lock_holder(m_path / "daemon.lock");
  return holder == pid || holder == 0;
}

std::string StateFolder::token() const {
  return read_line(m_path / "token");
}

std::string StateFolder::ensure_token() const {
  // A token that others can read, as one that came with a clone, is no secret.
  if (token().empty() || (fs::status(m_path / "token").permissions() & ~fs::perms::owner_all) != fs::perms::none) {
    platform::replace_file(m_path / "token", random_token() + "\n", k_private);
  }
  return token();
}

int StateFolder::last_port() const {
  return number_at(Json::parse(read_line(m_path / "port"), nullptr, false));
}

void StateFolder::announce(const Address& address) const {
  if (last_port() != address.port) {
    platform::replace_file(m_path / "port", fmt::format("{}\n", address.port), k_private);
  }
  platform::replace_file(m_path / "daemon.json",
                         dump_json({{"pid", address.pid}, {"url", address.url()}, {"port", address.port}}) + "\n",
                         k_private);
}

void StateFolder::withdraw() const {
  std::error_code ignored;
  fs::remove(m_path / "daemon.json", ignored);
}

std::optional<Address> StateFolder::find_daemon() const {
  const Json announced = Json::parse(read_line(m_path / "daemon.json"), nullptr, false);
  const Address address{number_at(member(announced, "pid")), number_at(member(announced, "port"))};
  return address.port != 0 && is_held_by(address.pid) ? std::optional(address) : std::nullopt;
}

} // namespace agentd::daemon
