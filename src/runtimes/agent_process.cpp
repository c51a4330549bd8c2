#include "agentd/runtimes/agent_process.hpp"

#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::runtimes {
namespace {

constexpr std::size_t k_kept_output = 4000;
constexpr std::size_t k_longest_event = 4U << 20U;

/// Hands a runtime the lines that are JSON objects, in bounded memory.
class EventReader {
public:
  explicit EventReader(Runtime& runtime) : m_runtime(runtime) {}

  void read(std::string_view chunk) {
    for (auto end = chunk.find('\n'); end != std::string_view::npos; end = chunk.find('\n')) {
      add(chunk.substr(0, end));
      finish_line();
      chunk.remove_prefix(end + 1);
    }
    add(chunk);
  }

  void finish_line() {
    if (m_line.starts_with('{')) {
      if (const Json event = Json::parse(m_line, nullptr, false); event.is_object()) {
        m_runtime.read_event(event);
      }
    }
    m_line.clear();
  }

private:
  void add(std::string_view part) { m_line += part.substr(0, k_longest_event - m_line.size()); }

  Runtime& m_runtime;
  std::string m_line;
};

void keep_end(std::string& kept, std::string_view chunk) {
  kept = tail(kept + tail(chunk, k_kept_output), k_kept_output);
}

void judge_exit(const platform::ProcessResult& process, const std::string& subject, AgentResult& result) {
  result.ending = process.ending;
  if (!process.succeeded()) {
    result.code = process.ending == platform::Ending::timed_out ? "timeout"
                  : process.ending == platform::Ending::exited  ? fmt::format("cli_exit_{}", process.code)
                                                                : "killed";
    result.code = result.code == "cli_exit_127" ? "tool_missing" : result.code;
    result.reason = subject + " " + process.describe();
  }
}

AgentResult run_command(const config::AgentProfile& profile, platform::Command& command,
                        const platform::OutputSink& log) {
  AgentResult result;
  command.arguments = profile.args;
  command.arguments.insert(command.arguments.begin(), profile.program);
  command.on_stderr = [&](std::string_view chunk) {
    log(chunk);
    keep_end(result.output, chunk);
  };
  command.on_stdout = [&](std::string_view chunk) {
    command.on_stderr(chunk);
    keep_end(result.conclusion.final_message, chunk);
  };
  judge_exit(platform::run_process(command), profile.name, result);
  return result;
}

AgentResult run_cli(Runtime& runtime, const config::AgentProfile& profile, platform::Command& command,
                    const platform::OutputSink& log) {
  AgentResult result;
  EventReader events(runtime);
  command.arguments = runtime.arguments(profile, platform::executable_path());
  command.on_stdout = [&](std::string_view chunk) {
    log(chunk);
    events.read(chunk);
  };
  command.on_stderr = [&](std::string_view chunk) {
    log(chunk);
    keep_end(result.output, chunk);
  };
  judge_exit(platform::run_process(command), profile.name, result);
  events.finish_line();
  result.conclusion = runtime.conclusion();

  // Exit 0 is not success: the turn must have finished too.
  const std::string& failure = result.conclusion.failure;
  if (result.ending == platform::Ending::exited && !failure.empty()) {
    const std::string known = classify_failure(failure);
    result.code = !known.empty() ? known : result.code.empty() ? "turn_unfinished" : result.code;
    result.reason = fmt::format("{}: {}", profile.name, head(failure, 500));
    if (known.empty() && !result.output.empty()) {
      result.reason += "; it printed: " + tail(trim(result.output), 300);
    }
    result.remedy = known == "auth_required" || known == "quota_exhausted" ? Remedy::stop : Remedy::retry;
  }
  return result;
}

} // namespace

std::int64_t count_in(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_number_integer() ? value.get<std::int64_t>() : 0;
}

config::AgentProfile shell_profile(const std::string& command) {
  return {.name = "the command", .program = "/bin/sh", .args = {"-c", command}};
}

std::string classify_failure(std::string_view message) {
  static const std::vector<std::pair<const char*, Strings>> codes = {
      {"auth_required",
       {"401 unauthorized", "authentication", "not authenticated", "invalid api key", "login required",
        "not logged in"}},
      {"quota_exhausted", {"429 too many", "quota", "rate_limit", "usage limit", "billing_error", "credit balance"}},
      {"network_unavailable",
       {"network is unreachable", "connection refused", "connection reset", "failed to connect"}}};
  const std::string text = lower(message);
  for (const auto& [code, signs] : codes) {
    if (std::ranges::any_of(signs, [&](const std::string& sign) { return text.find(sign) != std::string::npos; })) {
      return code;
    }
  }
  return "";
}

AgentResult run_agent(const config::AgentProfile& profile, Turn turn) {
  platform::Command& command = turn.command;
  const platform::OutputSink& log = turn.on_output;
  command.supervised = true;
  switch (profile.runtime) {
  case config::RuntimeKind::codex:
    return run_cli(*make_codex(), profile, command, log);
  case config::RuntimeKind::claude:
    return run_cli(*make_claude(), profile, command, log);
  default:
    break;
  }
  return run_command(profile, command, log);
}

} // namespace agentd::runtimes
