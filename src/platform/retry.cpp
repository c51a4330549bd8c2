#include "agentd/platform/retry.hpp"

#include <algorithm>
#include <ctime>

namespace agentd::platform {

std::optional<Millis> retry_after(const WebResponse& response) {
  const std::string after = response.header("retry-after");
  if (const auto exact = parse_duration(response.header("retry-after-ms") + "ms")) {
    return exact;
  }
  if (std::tm date{}; strptime(after.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) != nullptr) {
    return std::chrono::seconds(std::max<std::time_t>(0, timegm(&date) - std::time(nullptr)));
  }
  return parse_duration(after);
}

} // namespace agentd::platform
