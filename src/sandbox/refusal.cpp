// Tells from a program's output what the sandbox refused it.
#include "agentd/core/scope.hpp"
#include "agentd/sandbox/sandbox.hpp"

#include <re2/re2.h>

namespace agentd::sandbox {
namespace {

constexpr std::size_t k_longest_path = 300;

/// The last path in a line, less the name of the program that complains. A quoted one may hold spaces.
std::string path_in(const std::string& line) {
  static const re2::RE2 quoted(R"re(.*(?:^|[\s(=])(?:['"`]|‘)([^'"`’]*/[^'"`’]*)(?:['"`]|’))re");
  static const re2::RE2 bare(R"(.*\s([^\s:'"]*/[^\s:,'"]*))");
  std::string path;
  return re2::RE2::PartialMatch(line, quoted, &path) || re2::RE2::PartialMatch(line, bare, &path)
             ? head(printable_line(path), k_longest_path)
             : "";
}

std::string explain_write(const std::string& path, const fs::path& user_config, bool at_scope_level) {
  const bool is_outside = path.starts_with('/') || path.starts_with("..");
  return fmt::format("The sandbox refused a write{}. {}To allow it, add {} to `sandbox.writable` in {}",
                     path.empty() ? "" : " to " + path,
                     at_scope_level ? "At the level `scope`, folders outside the card's `allowed_paths` are read-only: "
                                      "ask with request_scope, or set `sandbox.level: worktree`. "
                                    : "",
                     is_outside ? "it or its folder" : "the folder's full path", user_config.string());
}

} // namespace

std::string explain_refusal(std::string_view output, config::SandboxLevel level, const fs::path& user_config) {
  if (level == config::SandboxLevel::off) {
    return "";
  }
  const Strings lines = split(output, '\n');
  std::optional<std::string> written;
  std::string secret;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const std::string line = lower(lines[at]);
    if (line.find("read-only file system") != std::string::npos || lines[at].find("EROFS") != std::string::npos) {
      // Cargo names the file some lines before the cause.
      for (std::size_t back = 0; back <= std::min<std::size_t>(at, 2) && written.value_or("").empty(); ++back) {
        written = back == 0 || line.starts_with(' ') ? path_in(lines[at - back]) : "";
      }
    } else if (line.find("permission denied") != std::string::npos) {
      for (const std::string& word : split(replace_all(replace_all(lines[at], ":", " "), "'", " "), ' ')) {
        secret = core::Scope({}, {}, {}).blocks(fs::path(word).filename().string()) ? word : secret;
      }
    }
  }
  if (written) {
    return explain_write(*written, user_config, level == config::SandboxLevel::scope);
  }
  return secret.empty() ? ""
                        : fmt::format("The sandbox hides {}. To let it be read, add its full path to "
                                      "`sandbox.readable` in {}",
                                      head(printable_line(secret), k_longest_path), user_config.string());
}

} // namespace agentd::sandbox
