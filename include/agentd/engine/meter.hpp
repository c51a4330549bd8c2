#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

namespace agentd::engine {

/// What the agents that work for one run at the same time must share: its clock and its budget.
class Meter {
public:
  void begin(const std::string& run_id);
  void end(const std::string& run_id, const std::string& task_id);

  /// The milliseconds that have passed since the last call, while any agent worked.
  std::int64_t take_time(const std::string& run_id);

  /// Holds until the run's last agent has ended.
  void set_reached(const std::string& run_id, const std::string& budget);
  std::string reached(const std::string& run_id);

  /// Sets aside a part of the money that is `left`, for an agent that tells its cost only afterwards. Enough stays for
  /// the others of the `at_once` that may work together.
  double reserve(const std::string& run_id, const std::string& task_id, double left, int at_once);

private:
  struct Reading {
    int working = 0;
    std::chrono::steady_clock::time_point counted_until = std::chrono::steady_clock::now();
    std::string reached;
    std::map<std::string, double> reserved; ///< By task.
  };

  std::mutex m_mutex;
  std::map<std::string, Reading> m_runs;
};

} // namespace agentd::engine
