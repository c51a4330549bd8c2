#include "agentd/engine/meter.hpp"

namespace agentd::engine {

void Meter::begin(const std::string& run_id) {
  const std::lock_guard lock(m_mutex);
  ++m_runs[run_id].working;
}

void Meter::end(const std::string& run_id) {
  const std::lock_guard lock(m_mutex);
  if (--m_runs.at(run_id).working == 0) {
    m_runs.erase(run_id);
  }
}

std::int64_t Meter::take_time(const std::string& run_id) {
  const std::lock_guard lock(m_mutex);
  auto& counted_until = m_runs.at(run_id).counted_until;
  const auto passed = std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - counted_until);
  counted_until += passed;
  return passed.count();
}

void Meter::set_reached(const std::string& run_id, const std::string& budget) {
  const std::lock_guard lock(m_mutex);
  m_runs.at(run_id).reached = budget;
}

std::string Meter::reached(const std::string& run_id) {
  const std::lock_guard lock(m_mutex);
  return m_runs.at(run_id).reached;
}

} // namespace agentd::engine
