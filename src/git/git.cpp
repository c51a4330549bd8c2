#include "agentd/git/git.hpp"

#include "agentd/platform/disk.hpp"

namespace agentd::git {
namespace {

constexpr std::chrono::minutes k_quiet_timeout{15};

Error failure(const Strings& arguments, const platform::ProcessResult& result, const fs::path& folder,
              const platform::Environment& environment) {
  const std::string message(trim(result.err.empty() ? result.out : result.err));
  const std::string trouble =
      platform::disk_trouble({folder, folder / ".git", environment.get("GIT_OBJECT_DIRECTORY")});
  return {ErrorKind::unavailable, "git_failed",
          fmt::format("git {} {}: {}{}", arguments.front(), result.describe(), tail(message, 2000), trouble)};
}

std::string without_newline(std::string text) {
  if (text.ends_with('\n')) {
    text.pop_back();
  }
  return text;
}

} // namespace

void forget_repository(platform::Environment& environment) {
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_PREFIX", "GIT_NAMESPACE", "GIT_CONFIG_PARAMETERS",
        "GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_LITERAL_PATHSPECS"}) {
    environment.unset(name);
  }
}

std::string nul_separated(const Strings& paths) {
  std::string input;
  for (const std::string& path : paths) {
    input.append(path).push_back('\0');
  }
  return input;
}

Git Git::as_user(const fs::path& folder, platform::Environment environment) {
  Git git;
  git.m_folder = folder;
  git.m_environment = std::move(environment);
  forget_repository(git.m_environment);
  git.m_environment.set("GIT_TERMINAL_PROMPT", "0");
  return git;
}

Git Git::quiet(const fs::path& folder, platform::Environment environment) {
  environment.set("GIT_OPTIONAL_LOCKS", "0");
  Git git = as_user(folder, std::move(environment));
  git.m_timeout = k_quiet_timeout;
  return git.with_setting("core.hooksPath", "/dev/null").with_setting("core.fsmonitor", "false");
}

Git Git::stopped_by(std::stop_token stop) const {
  Git git = *this;
  git.m_stop = std::move(stop);
  return git;
}

Git Git::with_variable(const std::string& name, const std::string& value) const {
  Git git = *this;
  git.m_environment.set(name, value);
  return git;
}

Git Git::with_setting(const std::string& name, const std::string& value) const {
  Git git = *this;
  git.m_options.insert(git.m_options.end(), {"-c", name + "=" + value});
  return git;
}

Git Git::with_timeout(Millis timeout) const {
  Git git = *this;
  git.m_timeout = timeout;
  return git;
}

Git Git::in_folder(const fs::path& folder) const {
  Git git = *this;
  git.m_folder = folder;
  return git;
}

platform::Command Git::command(const Strings& arguments) const {
  platform::Command command{
      .arguments = {"git"}, .directory = m_folder, .environment = m_environment, .timeout = m_timeout, .stop = m_stop};
  command.arguments.insert(command.arguments.end(), m_options.begin(), m_options.end());
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

platform::ProcessResult Git::attempt(const Strings& arguments, std::string input) const {
  platform::Command call = command(arguments);
  call.input = std::move(input);
  return platform::run_process(call);
}

std::string Git::run(const Strings& arguments, std::string input) const {
  platform::ProcessResult result = attempt(arguments, std::move(input));
  if (!result.succeeded()) {
    throw failure(arguments, result, m_folder, m_environment);
  }
  return std::move(result.out);
}

std::string Git::value(const Strings& arguments, std::string input) const {
  return without_newline(run(arguments, std::move(input)));
}

std::optional<std::string> Git::value_if_any(const Strings& arguments) const {
  platform::ProcessResult result = attempt(arguments);
  return result.succeeded() ? std::optional(without_newline(std::move(result.out))) : std::nullopt;
}

Strings Git::records(const Strings& arguments, std::string input) const {
  return split(run(arguments, std::move(input)), '\0');
}

std::pair<std::string, bool> Git::run_limited(const Strings& arguments, std::size_t limit) const {
  std::string output;
  const std::stop_source enough;
  platform::Command call = command(arguments);
  call.stop = enough.get_token();
  call.on_stdout = [&](std::string_view chunk) {
    if (chunk.size() > limit - output.size()) {
      enough.request_stop();
    }
    output += chunk.substr(0, limit - output.size());
  };
  const platform::ProcessResult result = platform::run_process(call);
  if (!result.succeeded() && !enough.stop_requested()) {
    throw failure(arguments, result, m_folder, m_environment);
  }
  return {std::move(output), enough.stop_requested()};
}

} // namespace agentd::git
