#include "agentd/engine/outage.hpp"

#include "agentd/platform/clock.hpp"
#include "agentd/util/error.hpp"

#include <memory>
#include <mutex>

namespace agentd::engine {
namespace {

constexpr std::chrono::seconds k_pause_in_outage{2};

/// Held by the jobs that wait, so that it ends with the last of them.
struct Outage {
  std::mutex mutex;
  std::weak_ptr<const std::string> failure;
};

Outage& outage() {
  static Outage instance;
  return instance;
}

std::shared_ptr<const std::string> join_outage(const std::string& failure) {
  const std::lock_guard lock(outage().mutex);
  auto shared = outage().failure.lock();
  if (!shared || *shared != failure) {
    outage().failure = shared = std::make_shared<const std::string>(failure);
  }
  return shared;
}

} // namespace

void outlast_store_failure(const std::stop_token& stop, const std::function<void()>& step) {
  for (std::shared_ptr<const std::string> waiting_out;;) {
    try {
      step();
      return;
    } catch (const Error& error) {
      if (error.code() != "store_error") {
        throw;
      }
      waiting_out = join_outage(error.what());
      if (!platform::pause_for(k_pause_in_outage, stop)) {
        throw;
      }
    }
  }
}

std::string store_outage() {
  const std::lock_guard lock(outage().mutex);
  const auto failure = outage().failure.lock();
  return failure ? *failure : "";
}

} // namespace agentd::engine
