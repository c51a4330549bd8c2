#pragma once

#include "agentd/platform/thread_pool.hpp"

#include <map>
#include <stop_token>
#include <string>

namespace agentd::engine {

/// Long work, such as an attempt. Each job is plain blocking code on a thread of its own, and can be stopped by name.
class Jobs {
public:
  void start(const std::string& name, std::function<void(const std::stop_token&)> work);
  void stop(const std::string& name);

  /// Stops every job, also any that starts later, and waits for them.
  void stop_all();

  /// How long there has been no job.
  std::chrono::milliseconds idle_for() const;

  /// Requested once `stop_all` has been called.
  std::stop_token closing() const { return m_closing.get_token(); }

private:
  static constexpr std::size_t k_most_threads = 4096;

  mutable std::mutex m_mutex;
  std::chrono::steady_clock::time_point m_last_ended = std::chrono::steady_clock::now();
  std::multimap<std::string, std::stop_source> m_running;
  std::stop_source m_closing;
  platform::ThreadPool m_threads{k_most_threads};
};

} // namespace agentd::engine
