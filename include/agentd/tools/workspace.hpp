#pragma once

#include "agentd/config/detect.hpp"
#include "agentd/config/field.hpp"
#include "agentd/core/scope.hpp"
#include "agentd/core/shell_line.hpp"
#include "agentd/platform/process.hpp"
#include "agentd/tools/tool.hpp"

namespace agentd::tools {

/// Where one call works, and what it may see and run there. Paths given as text are relative to `root()`.
class Workspace {
public:
  /// The input's lists narrow the limits.
  Workspace(const config::Field& input, Limits limits, const fs::path& folder);

  /// Where commands start.
  const fs::path& folder() const { return m_folder; }

  /// The top of the checkout that holds the folder or, outside git, the folder itself.
  const fs::path& root() const { return m_root; }
  bool is_checkout() const { return m_is_checkout; }
  const std::optional<core::Card>& card() const { return m_limits.card; }
  bool may_write() const { return !card() || card()->role == core::Role::worker; }

  bool blocks(const std::string& path) const;
  bool shows(const std::string& path) const;

  /// Where a file really is once ".." and links are followed: "" for the root, nothing outside it.
  std::optional<std::string> locate(const fs::path& file) const;

  /// A folder in which a command may start. Throws `forbidden`.
  fs::path working_folder(const std::string& name) const;

  /// Throws `forbidden` for a line that the command lists refuse, names a blocked file or redirects out of scope.
  void check_command(const std::string& line, const fs::path& folder) const;

  /// Runs a line unchecked, in the sandbox. The result has `ok`, `command`, `returncode` and the ends of `stdout` and
  /// `stderr`.
  Json run_shell(const std::string& line, const fs::path& folder, Millis timeout) const;

  /// Git with hooks off, in `folder` or else the root. Output past `limit` bytes stops it.
  platform::ProcessResult try_git(const Strings& arguments, const fs::path& folder = {},
                                  std::size_t limit = k_max_git_bytes) const;

  /// Standard output. Throws `git_failed`.
  std::string git(const Strings& arguments, const fs::path& folder = {}) const;

  static constexpr std::size_t k_max_git_bytes = 64U << 20U;

private:
  struct Restriction {
    std::optional<core::PathSet> allowed_paths;
    Strings allowed_commands;
    Strings blocked_commands;
  };

  void restrict(const Strings& paths, const Strings& commands, const Strings& blocked_commands);
  void enter(const fs::path& folder);
  void check_files(const core::SimpleCommand& command, const fs::path& folder) const;

  Limits m_limits;
  core::Scope m_blocks;
  std::vector<Restriction> m_restrictions; ///< Every one must agree.
  fs::path m_folder;
  fs::path m_root;
  bool m_is_checkout = false;
};

/// The input's action; the first of `known` if it names none.
std::string read_action(const config::Field& input, const Strings& known);

/// Throws `missing_argument` if it is empty.
std::string required_text(const config::Field& input, const std::string& key);

config::ProjectFiles project_files(const fs::path& folder);

} // namespace agentd::tools
