#include "agentd/util/log.hpp"

#include "agentd/util/text.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>

#include <map>
#include <mutex>

namespace agentd::log {
namespace {

constexpr std::size_t k_file_bytes = 5'000'000;
constexpr std::chrono::minutes k_silence_after_error{1};

std::unique_ptr<spdlog::logger>& logger() {
  static std::unique_ptr<spdlog::logger> instance;
  return instance;
}

void write(spdlog::level::level_enum level, std::string_view message) {
  if (logger()) {
    logger()->log(level, spdlog::string_view_t(printable_line(message)));
  }
}

/// A fault that lasts fails every request and retry alike, and would push all else out of the log.
bool was_just_logged(std::string_view message) {
  static std::mutex mutex;
  static std::map<std::string, std::chrono::steady_clock::time_point> recent;
  const std::lock_guard lock(mutex);
  const auto now = std::chrono::steady_clock::now();
  std::erase_if(recent, [&](const auto& entry) { return now - entry.second > k_silence_after_error; });
  return !recent.emplace(message, now).second;
}

} // namespace

void open(const std::string& file) {
  auto sink = std::make_shared<spdlog::sinks::rotating_file_sink_mt>(file, k_file_bytes, 1);
  logger() = std::make_unique<spdlog::logger>("agentd", std::move(sink));
  logger()->flush_on(spdlog::level::info);
}

void info(std::string_view message) {
  write(spdlog::level::info, message);
}
void error(std::string_view message) {
  if (!was_just_logged(message)) {
    write(spdlog::level::err, message);
  }
}

} // namespace agentd::log
