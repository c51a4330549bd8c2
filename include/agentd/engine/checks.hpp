#pragma once

#include "agentd/core/attempt.hpp"
#include "agentd/platform/process.hpp"
#include "agentd/platform/reservation.hpp"

namespace agentd::engine {

/// The file that takes all output of an attempt or a verification.
class OutputLog {
public:
  /// Past this, output is dropped and the log says so.
  static constexpr std::size_t k_max_bytes = 128U << 20U;

  explicit OutputLog(const fs::path& file) : m_file(platform::open_for_append(file)) {}

  /// Starts a step with a line such as "== check: npm test".
  void heading(std::string_view text);
  void write(std::string_view chunk);

private:
  platform::Descriptor m_file;
  std::size_t m_written = 0;
  bool m_at_line_start = true;
};

/// Runs shell commands in turn, as `how` says. One that crashes, times out or cannot start has failed, and those after
/// it are not run. Nor are any once `how.stop` is requested.
std::vector<core::Check> run_checks(const Strings& commands, std::string_view kind, platform::Command how,
                                    OutputLog& log);

/// The same for `verify` commands, once no others with this lock are running. With "" there is nothing to wait for.
std::vector<core::Check> run_checks_in_turn(const Strings& commands, const std::string& lock,
                                            const platform::Command& how, OutputLog& log);

platform::Command with_port(platform::Command command, const platform::ReservedPort& port);

std::vector<core::Check> checks_not_run(const Strings& commands, const std::string& reason);
bool all_passed(const std::vector<core::Check>& checks);

} // namespace agentd::engine
