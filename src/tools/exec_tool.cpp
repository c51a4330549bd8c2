#include "agentd/platform/memory_limit.hpp"
#include "agentd/sandbox/sandbox.hpp"
#include "agentd/tools/bench_files.hpp"

namespace agentd::tools {
namespace {

constexpr Millis k_default_timeout = std::chrono::minutes(2);
constexpr std::size_t k_kept_at_each_end = 15'000;
constexpr std::size_t k_max_command_bytes = 100'000; // The kernel takes 128 KiB in one argument.

/// The start and the end of an output of any length.
class Ends {
public:
  void add(std::string_view piece) {
    m_total += piece.size();
    m_text += piece;
    if (m_text.size() > 4 * k_kept_at_each_end) {
      m_text.erase(k_kept_at_each_end + 1, m_text.size() - 2 * (k_kept_at_each_end + 1) - 1);
    }
  }

  std::string text() const {
    return m_total <= 2 * k_kept_at_each_end
               ? m_text
               : fmt::format("{}\n[{} bytes left out]\n{}", head(m_text, k_kept_at_each_end),
                             m_total - 2 * k_kept_at_each_end, tail(m_text, k_kept_at_each_end));
  }

private:
  std::string m_text;
  std::size_t m_total = 0;
};

std::string explain_refusal(const std::string& output, const platform::Environment& environment) {
  using config::SandboxLevel;
  const fs::path file = config::user_config_file(environment);
  const SandboxLevel level = config::user_config_in_force(file)->sandbox.level;
  return sandbox::explain_refusal(output, level == SandboxLevel::off ? SandboxLevel::worktree : level, file);
}

std::string describe_ending(const platform::LimitedResult& result, const config::ExecSettings& settings) {
  if (result.out_of_memory) {
    return fmt::format("was killed for using more than {} MiB of memory (the agent's `exec.memory`)",
                       settings.memory_bytes >> 20U);
  }
  return result.process.describe() + (result.process.ending == platform::Ending::timed_out
                                          ? "; timeout can be up to " + format_duration(settings.timeout)
                                          : "");
}

std::string execute(const Workbench& bench, const config::ExecSettings& settings, const config::Field& arguments,
                    const std::stop_token& stop) {
  const std::string line = arguments["command"].text();
  if (line.empty() || line.size() > k_max_command_bytes) {
    throw invalid_argument(fmt::format("command must have 1 to {} bytes", k_max_command_bytes));
  }
  const Millis timeout = std::min(arguments["timeout"].duration(k_default_timeout), settings.timeout);
  const std::string below = BenchFiles(bench).admit_folder(arguments["workdir"].text("."));
  const fs::path folder = below.empty() ? bench.root : bench.root / below;
  if (const std::string objection = bench.objection_to_command(line, folder); !objection.empty()) {
    throw Error(ErrorKind::forbidden, "command_forbidden", objection);
  }
  Ends ends;
  platform::Command command = bench.sandboxed(settings.network);
  // Models write for bash. One pipe for both streams keeps their order.
  command.arguments = {command.environment.find_program("bash") ? "bash" : "sh", "-c", "exec 2>&1; " + line};
  command.directory = folder;
  command.environment.set("PWD", folder);
  command.timeout = timeout;
  command.stop = stop;
  command.on_stdout = command.on_stderr = [&](std::string_view piece) { ends.add(piece); };
  const platform::LimitedResult result = platform::run_within_memory(command, settings.memory_bytes);
  const std::string output = ends.text();
  const std::string refusal = explain_refusal(output, command.environment);
  return fmt::format("{}{}[the command {}{}]{}", output, output.empty() || output.ends_with('\n') ? "" : "\n",
                     describe_ending(result, settings),
                     settings.network || result.process.succeeded() ? "" : "; it had no network",
                     refusal.empty() || result.process.succeeded() ? "" : "\n" + refusal);
}

} // namespace

AgentTool exec_tool(const Workbench& bench, const config::ExecSettings& settings) {
  const auto seconds = [](Millis time) { return std::chrono::ceil<std::chrono::seconds>(time).count(); };
  AgentTool tool = make_tool(
      "exec",
      fmt::format("Run a shell command in a sandbox{}, and get its output and exit status. It has no input. Each call "
                  "starts afresh: only files in your folder last, and background processes end with the command.",
                  settings.network ? "" : " without network"),
      {{"command", "string", "The command line."},
       {"workdir?", "string", "Where it starts, relative to your folder."},
       {"timeout?", "integer",
        fmt::format("In seconds: {} by default, {} at most.", seconds(std::min(k_default_timeout, settings.timeout)),
                    seconds(settings.timeout))}},
      [bench, settings](const config::Field& arguments, const std::stop_token& stop) {
        return execute(bench, settings, arguments, stop);
      });
  tool.times_itself = true;
  return tool;
}

} // namespace agentd::tools
