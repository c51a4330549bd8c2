#include "agentd/runtimes/agent_process.hpp"

#include "agentd/runtimes/clients.hpp"
#include "agentd/runtimes/diagnosis.hpp"
#include "agentd/runtimes/driver.hpp"
#include "agentd/runtimes/json_lines.hpp"

namespace agentd::runtimes {
namespace {

using platform::Ending;
using MakeDriver = std::unique_ptr<Driver> (*)(const config::AgentProfile&, const Turn&);

constexpr std::size_t k_kept_output = 4000;
constexpr Millis k_between_file_reads{200};

void keep_end(std::string& kept, std::string_view chunk) {
  kept = tail(kept + tail(chunk, k_kept_output), k_kept_output);
}

void judge_exit(const platform::ProcessResult& process, const std::string& subject, AgentResult& result) {
  result.ending = process.ending;
  if (!process.succeeded()) {
    result.code = process.ending == Ending::timed_out ? "timeout"
                  : process.ending == Ending::exited  ? fmt::format("cli_exit_{}", process.code)
                                                      : "killed";
    result.code = result.code == "cli_exit_127" ? "tool_missing" : result.code;
    result.reason = subject + " " + process.describe();
  }
}

AgentResult run_command(const config::AgentProfile& profile, Turn& turn) {
  AgentResult result;
  platform::Command& command = turn.command;
  command.arguments = profile.args;
  command.arguments.insert(command.arguments.begin(), profile.program);
  command.on_stderr = [&](std::string_view chunk) {
    turn.on_output(chunk);
    keep_end(result.output, chunk);
  };
  command.on_stdout = [&](std::string_view chunk) {
    command.on_stderr(chunk);
    keep_end(result.conclusion.final_message, chunk);
  };
  judge_exit(platform::run_process(command), profile.name, result);
  return result;
}

/// Keeping the repository's hooks and servers from starting also keeps a CLI from loading its instructions.
void adapt_to_client(const Client& client, platform::Command& command) {
  for (const auto& [name, value] : client.variables) {
    if (command.environment.get(name).empty()) {
      command.environment.set(name, value);
    }
  }
  for (const std::string& file : client.instructions) {
    if (std::error_code ignored; fs::exists(command.directory / file, ignored)) {
      command.input += fmt::format("\nThe repository has instructions for agents in {}. Read them first.\n", file);
      return;
    }
  }
}

/// Keeps the end of the standard error in `errors`. A process that agentd ends as spent counts as having exited with 0.
platform::ProcessResult drive(Driver& driver, const Turn& turn, std::string& errors) {
  platform::Command command = turn.command;
  driver.prepare(command);
  const std::stop_source ending;
  const std::stop_callback pass_on_stop(turn.command.stop, [&] { ending.request_stop(); });
  command.stop = ending.get_token();

  JsonLines events([&](const Json& event) { driver.read_event(event); });
  command.on_stdout = [&](std::string_view chunk) {
    turn.on_output(chunk);
    events.read(chunk);
  };
  command.on_stderr = [&](std::string_view chunk) {
    turn.on_output(chunk);
    keep_end(errors, chunk);
    driver.read_errors(chunk);
  };
  auto files_read = std::chrono::steady_clock::now();
  command.conversation = [&] {
    if (const auto now = std::chrono::steady_clock::now(); now - files_read >= k_between_file_reads) {
      files_read = now;
      driver.read_files(false);
    }
    if (driver.is_spent()) {
      ending.request_stop();
    }
    return driver.more_input();
  };

  platform::ProcessResult process = platform::run_process(command);
  events.finish_line();
  driver.read_files(true);
  if (process.ending == Ending::stopped && !turn.command.stop.stop_requested()) {
    process.ending = Ending::exited;
    process.code = 0;
  }
  return process;
}

/// Exit 0 is not success: the turn must have finished too.
Diagnosis judge_failure(const Driver& driver, const config::AgentProfile& profile, const Turn& turn,
                        AgentResult& result) {
  const std::string& failure = result.conclusion.failure;
  const std::string printed = tail(trim(result.output), 500);
  const bool is_stated = driver.has_stated_failure();
  Diagnosis diagnosis =
      driver.stated_code().empty() ? diagnose(is_stated ? failure : printed) : Diagnosis{driver.stated_code()};

  result.code = !diagnosis.code.empty() ? diagnosis.code : result.code.empty() ? "turn_unfinished" : result.code;
  result.remedy = diagnosis.remedy;
  result.reason = fmt::format("{}: {}", profile.name, head(failure, 500));
  if ((!is_stated || diagnosis.code.empty()) && !printed.empty()) {
    result.reason += "; it printed: " + printed;
  }
  if (diagnosis.remedy == Remedy::wait) {
    result.resets_in = driver.stated_wait() ? driver.stated_wait() : diagnosis.resets_in;
  } else if (diagnosis.remedy == Remedy::stop) {
    result.reason +=
        (result.reason.ends_with('.') ? " " : ". ") + advice_on(diagnosis, profile, turn.command.environment);
  }
  if (diagnosis.remedy != Remedy::retry && !driver.has_worked() && !result.conclusion.usage) {
    result.conclusion.usage = {.cost_usd = 0}; // A request that is turned down costs nothing.
  }
  return diagnosis;
}

AgentResult run_cli(MakeDriver make_driver, const config::AgentProfile& profile, const Turn& turn) {
  AgentResult result;
  const std::unique_ptr<Driver> driver = make_driver(profile, turn);
  const platform::ProcessResult process = drive(*driver, turn, result.output);
  judge_exit(process, profile.name, result);
  result.conclusion = driver->conclusion();
  if (result.ending != Ending::exited || driver->has_finished()) {
    return result;
  }
  if (!judge_failure(*driver, profile, turn, result).code.empty() || !turn.resume || driver->has_worked()) {
    return result;
  }
  // The conversation is gone, or the provider no longer accepts it.
  turn.on_step({core::StepKind::notice, "It could not resume its conversation, and starts a new one", result.reason});
  Turn afresh = turn;
  afresh.resume.reset();
  if (afresh.command.timeout) {
    *afresh.command.timeout -= std::min(*afresh.command.timeout, process.duration);
  }
  return run_cli(make_driver, profile, afresh);
}

} // namespace

config::AgentProfile shell_profile(const std::string& command) {
  return {.name = "the command", .program = "/bin/sh", .args = {"-c", command}};
}

AgentResult run_agent(const config::AgentProfile& profile, Turn turn) {
  turn.command.supervised = true;
  adapt_to_client(client_of(profile), turn.command);
  switch (profile.runtime) {
  case config::RuntimeKind::codex:
    return run_cli(make_codex, profile, turn);
  case config::RuntimeKind::claude:
    return run_cli(make_claude, profile, turn);
  case config::RuntimeKind::cursor:
    return run_cli(make_cursor, profile, turn);
  case config::RuntimeKind::acp:
    return run_cli(make_acp, profile, turn);
  case config::RuntimeKind::builtin:
    throw Error(ErrorKind::internal, "internal", "the built-in agent is no program");
  case config::RuntimeKind::command:
    break;
  }
  return run_command(profile, turn);
}

} // namespace agentd::runtimes
