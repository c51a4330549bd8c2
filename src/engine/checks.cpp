#include "agentd/engine/checks.hpp"

#include "agentd/engine/jobs.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/crypto.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

constexpr std::size_t k_kept_output = 3000;
constexpr Millis k_lock_poll{25};

} // namespace

void OutputLog::heading(std::string_view text) {
  m_file.write(fmt::format("{}== {}\n", m_at_line_start ? "" : "\n", text));
  m_at_line_start = true;
}

void OutputLog::write(std::string_view chunk) {
  if (m_written >= k_max_bytes || chunk.empty()) {
    return;
  }
  m_file.write(chunk);
  m_at_line_start = chunk.ends_with('\n');
  if ((m_written += chunk.size()) >= k_max_bytes) {
    heading(fmt::format("the log has reached {} MB; further output is dropped", k_max_bytes >> 20U));
  }
}

std::vector<core::Check> checks_not_run(const Strings& commands, const std::string& reason) {
  std::vector<core::Check> checks;
  for (const std::string& command : commands) {
    checks.push_back({.command = command, .reason = reason});
  }
  return checks;
}

bool all_passed(const std::vector<core::Check>& checks) {
  return std::ranges::all_of(checks,
                             [](const core::Check& check) { return check.status == core::CheckStatus::passed; });
}

std::vector<core::Check> run_checks(const Strings& commands, std::string_view kind, platform::Command how,
                                    OutputLog& log) {
  std::vector<core::Check> checks = checks_not_run(commands, "an earlier command did not pass");
  for (core::Check& check : checks) {
    log.heading(fmt::format("{}: {}", kind, check.command));
    how.arguments = {"/bin/sh", "-c", check.command};
    how.on_stdout = how.on_stderr = [&](std::string_view chunk) {
      log.write(chunk);
      check.output = tail(check.output + tail(chunk, k_kept_output), k_kept_output);
    };
    try {
      const platform::ProcessResult result = platform::run_process(how);
      check.reason = result.describe();
      check.duration_ms = result.duration.count();
      if (result.ending != platform::Ending::stopped) {
        check.status = result.succeeded() ? core::CheckStatus::passed : core::CheckStatus::failed;
      }
    } catch (const Error& error) {
      check.status = core::CheckStatus::failed;
      check.reason = fmt::format("could not be run: {}", error.what());
    }
    if (check.status != core::CheckStatus::passed) {
      log.heading(check.describe());
      break;
    }
  }
  return checks;
}

std::vector<core::Check> run_checks_in_turn(const Strings& commands, const std::string& lock,
                                            const platform::Command& how, OutputLog& log) {
  std::optional<platform::Descriptor> held;
  // A database belongs to no one repository, so the name is the user's.
  const std::string name = "lock/" + sha256_hex(how.environment.home().string() + "\n" + lock);
  for (bool first = true; !lock.empty() && !(held = platform::try_reserve(name)); first = false) {
    if (first) {
      log.heading("waiting for the check lock " + lock);
    }
    if (!platform::pause_for(k_lock_poll, how.stop)) {
      return checks_not_run(commands, "it was stopped while it waited for the check lock " + lock);
    }
  }
  return run_checks(commands, "check", how, log);
}

platform::Command with_port(platform::Command command, const platform::ReservedPort& port) {
  for (const char* name : {"AGENTD_PORT", "PORT"}) {
    command.environment.set(name, std::to_string(port.number()));
  }
  return command;
}

} // namespace agentd::engine
