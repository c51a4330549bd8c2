#pragma once

#include "agentd/artefacts/copies.hpp"
#include "agentd/util/json_fwd.hpp"

#include <condition_variable>

namespace agentd::artefacts {

enum class CommandStatus { running, passed, failed, timed_out, stopped, interrupted };
constexpr auto enum_names(CommandStatus /*unused*/) {
  return std::array{"running", "passed", "failed", "timed_out", "stopped", "interrupted"};
}

/// A shell command that the owner ran on a result. It is no evidence, so it is kept beside its log and not in the
/// store.
struct Command {
  std::string id;
  std::string command;
  CommandStatus status = CommandStatus::running;
  std::string reason;
  std::optional<int> exit_code;
  std::string task;
  std::string folder;
  std::string sandbox;
  int port = 0;
  std::string url; ///< While it listens on its port.
  std::string started_at;
  std::string ended_at;
  std::int64_t timeout_ms = 0;

  bool is_running() const { return status == CommandStatus::running; }
};

void to_json(Json& out, const Command& command);
void from_json(const Json& in, Command& command);

struct CommandKey {
  std::string run_id;
  std::string id;

  auto operator<=>(const CommandKey&) const = default;
};

/// Each runs as one of the engine's jobs, so it keeps the daemon alive and ends with it.
class Commands {
public:
  explicit Commands(engine::Engine& engine) : m_engine(engine) {}

  CommandKey start(const Result& result, const std::shared_ptr<Copy>& copy, const std::string& line, Millis timeout);

  /// Throws `unknown_command`.
  Command find(const CommandKey& key);

  /// How many the run has had. Their ids count from c1.
  std::int64_t count(const std::string& run_id) const;

  /// Waits for its end. If the caller leaves first, the command is stopped.
  Command attend(const CommandKey& key, const std::stop_token& caller);

  /// Returns once it has ended.
  Command stop(const CommandKey& key);

  /// Waits until it listens on its port. Throws `server_failed` if it ends or takes too long, and `server_exposed` if
  /// other machines could reach it although that was not allowed; it is then stopped.
  Command await_server(const CommandKey& key, bool may_be_exposed, const std::stop_token& caller);

  /// Holds its record and its log.
  fs::path folder_of(const CommandKey& key) const;

private:
  void save(const CommandKey& key, const Command& command) const;

  engine::Engine& m_engine;
  std::mutex m_mutex;
  std::condition_variable_any m_ended;
  std::map<CommandKey, std::stop_source> m_running;
};

} // namespace agentd::artefacts
