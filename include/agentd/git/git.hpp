#pragma once

#include "agentd/platform/process.hpp"

namespace agentd::git {

/// A way of calling git: a folder, an environment and some settings.
class Git {
public:
  /// With the user's hooks, identity and signing. For `land`, and the push of `pr`.
  static Git as_user(const fs::path& folder, platform::Environment environment);

  /// With hooks and fsmonitor off, and without touching the index on reads. A call that hangs, as in a filter, times
  /// out.
  static Git quiet(const fs::path& folder, platform::Environment environment);

  Git with_variable(const std::string& name, const std::string& value) const;
  Git with_setting(const std::string& name, const std::string& value) const;
  Git with_timeout(Millis timeout) const;
  Git in_folder(const fs::path& folder) const;
  Git stopped_by(std::stop_token stop) const;

  platform::ProcessResult attempt(const Strings& arguments, std::string input = "") const;

  /// Standard output. Throws `git_failed` with git's message.
  std::string run(const Strings& arguments, std::string input = "") const;

  /// Standard output less its last newline.
  std::string value(const Strings& arguments, std::string input = "") const;

  /// The same, or nothing if git fails.
  std::optional<std::string> value_if_any(const Strings& arguments) const;

  /// Standard output split at NULs, for commands that are given -z.
  Strings records(const Strings& arguments, std::string input = "") const;

  /// At most `limit` bytes of standard output, and whether there was more.
  std::pair<std::string, bool> run_limited(const Strings& arguments, std::size_t limit) const;

private:
  platform::Command command(const Strings& arguments) const;

  fs::path m_folder;
  platform::Environment m_environment;
  Strings m_options;
  std::optional<Millis> m_timeout;
  std::stop_token m_stop;
};

/// Removes the variables by which a caller, such as a git hook, points git at one repository.
void forget_repository(platform::Environment& environment);

/// Paths as input for a command that is given -z.
std::string nul_separated(const Strings& paths);

} // namespace agentd::git
