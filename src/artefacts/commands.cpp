#include "agentd/artefacts/commands.hpp"

#include "agentd/engine/engine.hpp"
#include "agentd/engine/worktree_home.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/platform/listeners.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::artefacts {

AGENTD_JSON_FIELDS(Command, id, command, status, reason, exit_code, task, folder, sandbox, port, url, started_at,
                   ended_at, timeout_ms)

namespace {

constexpr const char* k_record = "command.json";
constexpr std::size_t k_most_running = 32;
constexpr std::size_t k_quoted_output = 1000;
constexpr Millis k_listen_poll{100};
constexpr std::chrono::minutes k_listen_patience{5};

fs::path commands_folder(const engine::Engine& engine, const std::string& run_id) {
  return engine::run_folder(engine.repository(), run_id) / "commands";
}

CommandStatus status_of(const platform::ProcessResult& result) {
  if (result.ending == platform::Ending::timed_out) {
    return CommandStatus::timed_out;
  }
  if (result.ending == platform::Ending::stopped) {
    return CommandStatus::stopped;
  }
  return result.succeeded() ? CommandStatus::passed : CommandStatus::failed;
}

/// Leaves the outcome in `command`.
void carry_out(Command& command, const engine::RunSite& site, Copy& copy, platform::Command how,
               engine::OutputLog& log) {
  const auto setup = copy.set_up(site, how, log);
  if (!engine::all_passed(setup)) {
    const core::Check* failure = core::first_failure(setup);
    command.status = failure != nullptr ? CommandStatus::failed : CommandStatus::stopped;
    command.reason = failure != nullptr ? "was not run: setup " + failure->describe() : "was stopped during setup";
    return;
  }
  if (!setup.empty()) {
    log.heading("command: " + command.command);
  }
  std::string last_output;
  how.arguments = {"/bin/sh", "-c", command.command};
  how.timeout = Millis(command.timeout_ms);
  how.on_stdout = how.on_stderr = [&](std::string_view chunk) {
    log.write(chunk);
    last_output = tail(last_output + tail(chunk, k_quoted_output), k_quoted_output);
  };
  const platform::ProcessResult result = platform::run_process(how);
  command.status = status_of(result);
  command.exit_code = result.ending == platform::Ending::exited ? std::optional(result.code) : std::nullopt;
  const std::string refusal = command.status == CommandStatus::failed ? site.explain_refusal(last_output) : "";
  command.reason = result.describe() + (refusal.empty() ? "" : "; " + refusal);
}

std::string end_of_log(const fs::path& folder) {
  const fs::path file = engine::log_file(folder);
  std::error_code absent;
  const std::uintmax_t size = fs::file_size(file, absent);
  const std::size_t most = 2 * k_quoted_output;
  return absent ? "" : tail(trim(platform::read_range(file, size - std::min(size, most), most)), k_quoted_output);
}

} // namespace

fs::path Commands::folder_of(const CommandKey& key) const {
  return commands_folder(m_engine, key.run_id) / std::to_string(store::number_in(key.id, 'c'));
}

void Commands::save(const CommandKey& key, const Command& command) const {
  platform::replace_file(folder_of(key) / k_record, dump_json(command), fs::perms::owner_read | fs::perms::owner_write);
}

std::int64_t Commands::count(const std::string& run_id) const {
  std::int64_t count = 0;
  while (fs::exists(commands_folder(m_engine, run_id) / std::to_string(count + 1) / k_record)) {
    ++count;
  }
  return count;
}

CommandKey Commands::start(const Result& result, const std::shared_ptr<Copy>& copy, const std::string& line,
                           Millis timeout) {
  const engine::RunSite& site = result.site;
  const std::stop_source stopper;
  const auto port = std::make_shared<platform::ReservedPort>();
  platform::Command how =
      engine::with_port(site.command(copy->folder(), stopper.get_token(), {.command_lines = {line}}), *port);
  how.environment.set("HOST", "127.0.0.1");

  const std::lock_guard lock(m_mutex);
  if (m_running.size() >= k_most_running) {
    throw conflict("too_many_commands", fmt::format("{} commands are running; stop one first", k_most_running));
  }
  CommandKey key{site.run.id, fmt::format("c{}", count(site.run.id) + 1)};
  Command command{.id = key.id,
                  .command = line,
                  .task = result.task,
                  .folder = copy->folder(),
                  .sandbox = site.sandbox_level(),
                  .port = port->number(),
                  .started_at = platform::timestamp(),
                  .timeout_ms = timeout.count()};
  const auto log = std::make_shared<engine::OutputLog>(engine::log_file(folder_of(key)));
  save(key, command);
  m_running.emplace(key, stopper);
  m_engine.jobs().start(engine::scratch_job(key.run_id), [this, key, command, site, copy = copy, how, log, port,
                                                          stopper](const std::stop_token& job) mutable {
    const std::stop_callback with_job(job, [&] { stopper.request_stop(); });
    try {
      carry_out(command, site, *copy, how, *log);
    } catch (const std::exception& error) {
      command.status = CommandStatus::failed;
      command.reason = fmt::format("could not be run: {}", error.what());
    }
    copy.reset();
    command.ended_at = platform::timestamp();
    const std::lock_guard ending(m_mutex);
    m_running.erase(key);
    m_ended.notify_all();
    if (fs::exists(folder_of(key))) { // Its run may have been deleted.
      save(key, command);
    }
  });
  return key;
}

Command Commands::find(const CommandKey& key) {
  std::unique_lock lock(m_mutex);
  const auto record = platform::read_file(folder_of(key) / k_record);
  const bool is_running = m_running.contains(key);
  lock.unlock();
  auto command = record ? parse_json(*record).get<Command>() : Command();
  if (!record || command.id != key.id) {
    throw not_found("unknown_command", fmt::format(R"({0} has no command "{1}"; `agentd commands {0}` lists them)",
                                                   key.run_id, head(key.id, 80)));
  }
  if (command.is_running() && !is_running) {
    command.status = CommandStatus::interrupted;
    command.reason = "ended with the daemon";
  } else if (is_running && platform::listening_on(command.port) != platform::Listening::nothing) {
    // Cookies know no ports, so each server gets a host name of its own.
    command.url = fmt::format("http://{}-{}.localhost:{}/", key.run_id, key.id, command.port);
  }
  return command;
}

Command Commands::attend(const CommandKey& key, const std::stop_token& caller) {
  std::unique_lock lock(m_mutex);
  m_ended.wait(lock, caller, [&] { return !m_running.contains(key); });
  lock.unlock();
  return stop(key);
}

Command Commands::stop(const CommandKey& key) {
  std::unique_lock lock(m_mutex);
  if (const auto running = m_running.find(key); running != m_running.end()) {
    running->second.request_stop();
  }
  m_ended.wait(lock, [&] { return !m_running.contains(key); });
  lock.unlock();
  return find(key);
}

Command Commands::await_server(const CommandKey& key, bool may_be_exposed, const std::stop_token& caller) {
  const auto deadline = std::chrono::steady_clock::now() + k_listen_patience;
  Command command = find(key);
  while (command.is_running() && command.url.empty() && std::chrono::steady_clock::now() < deadline &&
         platform::pause_for(k_listen_poll, caller)) {
    command = find(key);
  }
  if (command.url.empty()) {
    command = stop(key);
    throw conflict("server_failed", fmt::format("{} did not listen on the port in $PORT, and {}\n{}", key.id,
                                                command.reason, end_of_log(folder_of(key))));
  }
  if (!may_be_exposed && platform::listening_on(command.port) == platform::Listening::beyond_loopback) {
    stop(key);
    throw conflict("server_exposed", fmt::format("{} was stopped, as other machines could reach it. Have it listen on "
                                                 "$HOST, which is 127.0.0.1, or allow that with --expose",
                                                 key.id));
  }
  return command;
}

} // namespace agentd::artefacts
