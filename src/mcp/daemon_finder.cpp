#include "agentd/mcp/daemon_finder.hpp"

#include "agentd/engine/jobs.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/crypto.hpp"

namespace agentd::mcp {
namespace {

constexpr Millis k_reconnect_pause{250};
constexpr std::size_t k_holder_length = 16;

/// The request is answered only when the daemon stops. A stopped daemon is waited for, never started.
void hold_leases(const git::Repository& repository, const std::string& holder, const std::stop_token& stop) {
  const daemon::StateFolder folder(repository.state_folder());
  do {
    try {
      if (const auto address = folder.find_daemon()) {
        daemon::Link(address->url(), folder.token())
            .send({"PUT", fmt::format("{}/holders/{}", http::k_api_prefix, holder)}, {.stop = stop});
      }
    } catch (const Error&) {
      continue;
    }
  } while (platform::pause_for(k_reconnect_pause, stop));
}

} // namespace

DaemonFinder::Found& DaemonFinder::find(const std::string& workspace) {
  const std::string named = m_folder.empty() ? workspace : m_folder.string();
  const std::lock_guard lock(m_mutex);
  std::unique_ptr<Found>& found = m_by_folder[named];
  if (!found) {
    const auto environment = platform::Environment::current();
    const git::Repository repository = git::find_repository(named.empty() ? "." : named, environment);
    // Some clients start their servers in the home folder, which for some people is a repository of dotfiles.
    if (std::error_code ignored; named.empty() && fs::equivalent(repository.root, environment.home(), ignored)) {
      throw bad_input("not_a_repository", "this server was started in the home folder");
    }
    found.reset(new Found{repository, daemon::Link(repository)}); // NOLINT(modernize-make-unique): an aggregate.
  }
  return *found;
}

void DaemonFinder::keep_leases(Found& found) {
  const std::string name = holder();
  const std::lock_guard lock(m_mutex);
  if (!found.lease_keeper.joinable()) {
    found.lease_keeper =
        std::jthread([&found, name](const std::stop_token& stop) { hold_leases(found.repository, name, stop); });
  }
}

std::string DaemonFinder::holder() {
  const std::lock_guard lock(m_mutex);
  return m_holder.empty() ? m_holder = random_token().substr(0, k_holder_length) : m_holder;
}

} // namespace agentd::mcp
