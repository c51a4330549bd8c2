#pragma once

#include "agentd/platform/files.hpp"
#include "agentd/util/text.hpp"

#include <spawn.h>

// A launcher such as bubblewrap passes on no SIGTERM, turns a signal into an exit code, and exits with 1 when it fails
// itself. So the first process in its PID namespace is this binary, which speaks to agentd over a socket.
namespace agentd::platform {

/// The outer end of that socket. Once it closes, as when agentd dies, the program is ended.
class InitLink {
public:
  InitLink();

  /// The arguments that follow the launcher's own.
  static Strings arguments(const fs::path& folder, const std::string& program, const Strings& argv);

  /// Adds the descriptors that the launcher needs, after the three streams. Returns the first free one.
  int attach(posix_spawn_file_actions_t& actions) const;

  /// The program gets SIGTERM and, after the grace period, SIGKILL.
  void request_stop() const;

  /// The program's wait status, once the launcher has ended. Throws `sandbox_failed` if none came.
  int program_status() const;

private:
  Descriptor m_outer;
  Descriptor m_inner;
};

/// Is that first process, for `arguments` (a folder, a program's path, its argv). Nothing in the namespace can signal
/// it, and nothing outlives it.
[[noreturn]] void run_init(char** arguments);

} // namespace agentd::platform
