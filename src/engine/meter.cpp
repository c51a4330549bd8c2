#include "agentd/engine/meter.hpp"

namespace agentd::engine {

void Meter::begin(const std::string& run_id) {
  const std::lock_guard lock(m_mutex);
  ++m_runs[run_id].working;
}

void Meter::end(const std::string& run_id, const std::string& task_id) {
  const std::lock_guard lock(m_mutex);
  m_runs.at(run_id).reserved.erase(task_id);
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

double Meter::reserve(const std::string& run_id, const std::string& task_id, double left, int at_once) {
  constexpr double k_smallest_share = 0.01;
  const std::lock_guard lock(m_mutex);
  auto& reserved = m_runs.at(run_id).reserved;
  reserved.erase(task_id);
  double unreserved = left;
  for (const auto& [other, share] : reserved) {
    unreserved -= share;
    --at_once;
  }
  return reserved[task_id] = std::max(unreserved / std::max(at_once, 1), std::min(left, k_smallest_share));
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
