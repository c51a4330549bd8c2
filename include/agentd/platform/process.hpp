#pragma once

#include "agentd/platform/environment.hpp"
#include "agentd/util/duration.hpp"
#include "agentd/util/text.hpp"

#include <functional>
#include <optional>
#include <stop_token>

namespace agentd::platform {

using OutputSink = std::function<void(std::string_view)>;

struct Command {
  Strings arguments; ///< The first is the program, looked up in the environment's PATH.
  fs::path directory;
  Environment environment;
  std::string input; ///< Standard input, closed after the last byte.
  std::optional<Millis> timeout;
  std::stop_token stop;
  bool supervised = false; ///< End every descendant with it: see supervisor.hpp.
  OutputSink on_stdout;    ///< Without a sink, the stream is collected in the result.
  OutputSink on_stderr;
  Strings launcher; ///< Goes before the program, such as a sandbox and its options.

  /// For talking to a program: asked for more input after each piece of output, and twice a second. Standard input
  /// stays open until it returns nothing.
  std::function<std::optional<std::string>()> conversation;
};

enum class Ending { exited, signalled, timed_out, stopped };

struct ProcessResult {
  Ending ending = Ending::exited;
  int code = 0; ///< The exit status or the signal.
  std::string out;
  std::string err;
  Millis duration{};

  bool succeeded() const { return ending == Ending::exited && code == 0; }

  /// "exited with 3", "was killed by SIGSEGV", "timed out after 30m".
  std::string describe() const;
};

/// Runs a program in a session of its own and blocks until it ends. Throws `tool_missing` if there is no such
/// program. On a time-out or a stop it gets SIGTERM and, if it lingers, SIGKILL.
ProcessResult run_process(const Command& command);

/// Starts a program and does not wait for it, as for a browser.
void launch_and_forget(const Strings& arguments);

/// Where the running binary is.
fs::path executable_path();

} // namespace agentd::platform
