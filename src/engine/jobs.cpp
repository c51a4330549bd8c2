#include "agentd/engine/jobs.hpp"

#include "agentd/util/log.hpp"

namespace agentd::engine {

void Jobs::start(const std::string& name, std::function<void(const std::stop_token&)> work) {
  const std::lock_guard lock(m_mutex);
  m_threads.run([this, name, entry = m_running.emplace(name, std::stop_source()), work = std::move(work)] {
    try {
      const std::stop_callback on_closing(closing(), [&] { entry->second.request_stop(); });
      work(entry->second.get_token());
    } catch (const std::exception& error) {
      log::error(name + ": " + error.what());
    }
    const std::lock_guard finishing(m_mutex);
    m_running.erase(entry);
    m_last_ended = std::chrono::steady_clock::now();
  });
}

void Jobs::stop(const std::string& name) {
  const std::lock_guard lock(m_mutex);
  for (auto [entry, end] = m_running.equal_range(name); entry != end; ++entry) {
    entry->second.request_stop();
  }
}

void Jobs::stop_all() {
  m_closing.request_stop();
  m_threads.drain();
}

std::chrono::milliseconds Jobs::idle_for() const {
  const std::lock_guard lock(m_mutex);
  const auto now = std::chrono::steady_clock::now();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now - (m_running.empty() ? m_last_ended : now));
}

} // namespace agentd::engine
