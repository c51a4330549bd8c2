#pragma once

#include "agentd/runtimes/agent_process.hpp"
#include "agentd/util/json_fwd.hpp"

namespace agentd::runtimes {

/// Starts one kind of CLI and reads what it prints. One object serves one process.
class Driver {
public:
  Driver(const config::AgentProfile& profile, const Turn& turn) : m_profile(profile), m_turn(turn) {}
  virtual ~Driver() = default;

  /// Fills in the arguments. The command's input is the prompt.
  virtual void prepare(platform::Command& command) = 0;

  /// One line of standard output that is a JSON object. Unknown events and fields are passed over.
  virtual void read_event(const Json& event) = 0;

  /// A piece of standard error.
  virtual void read_errors(std::string_view /*chunk*/) {}

  /// Asked after output and twice a second. Nothing closes the CLI's standard input.
  virtual std::optional<std::string> more_input() { return std::nullopt; }

  /// For what the CLI tells only its own files. Called often while it runs, and once when it has ended.
  virtual void read_files(bool /*has_ended*/) {}

  const Conclusion& conclusion() const { return m_conclusion; }
  bool has_finished() const { return m_conclusion.failure.empty(); }
  bool has_stated_failure() const { return m_has_stated_failure; }

  /// Whether its model has answered at all.
  bool has_worked() const { return m_has_worked; }

  /// Whether to end the process, from which nothing more of use will come.
  bool is_spent() const { return m_deadline && std::chrono::steady_clock::now() >= *m_deadline; }

  /// What the CLI said of its failure apart from the message.
  const std::string& stated_code() const { return m_stated_code; }
  std::optional<Millis> stated_wait() const { return m_stated_wait; }

protected:
  const config::AgentProfile& profile() const { return m_profile; }
  const Turn& turn() const { return m_turn; }

  /// The program, `options`, the model if there is one, and the profile's own arguments.
  Strings command_line(Strings options, const std::string& model_option) const;

  /// Relative to the worktree if it lies inside.
  std::string short_path(const std::string& path) const;

  void set_session(const std::string& id);
  void set_model(const std::string& model) { m_conclusion.model = head(model, 200); }
  void set_usage(const core::Usage& usage);

  /// This turn's part of a figure for the whole conversation.
  core::Usage less_earlier_turns(const core::Usage& total) const;

  void tell(core::Step step);
  void tell_text(core::StepKind kind, std::string_view text);

  /// The last one is the agent's final message.
  void tell_message(std::string_view text);

  /// Call this before setting the last usage, so that a budget does not stop a turn that is over.
  void finish();

  /// It goes on working after it had finished, as when a background task reports back.
  void reopen();

  void fail(std::string_view failure, std::string code = "");
  void set_wait(std::optional<Millis> wait) { m_stated_wait = wait; }
  void end_within(Millis patience);
  void give_up(std::string_view failure);

  /// The CLI is about to ask its provider again. Gives up where that is hopeless, or agentd can do the waiting.
  void weigh_retry(const std::string& cause, std::optional<Millis> delay);

  /// How often it has asked again since its model last answered.
  int retries() const { return m_retries; }

private:
  static constexpr const char* k_unfinished = "it ended without finishing its turn";

  const config::AgentProfile& m_profile;
  const Turn& m_turn;
  Conclusion m_conclusion{.failure = k_unfinished};
  bool m_has_stated_failure = false;
  bool m_has_worked = false;
  std::string m_stated_code;
  std::optional<Millis> m_stated_wait;
  std::optional<std::chrono::steady_clock::time_point> m_deadline;
  int m_retries = 0;
  int m_refusals = 0;
  int m_steps = 0;
};

std::unique_ptr<Driver> make_codex(const config::AgentProfile& profile, const Turn& turn);
std::unique_ptr<Driver> make_claude(const config::AgentProfile& profile, const Turn& turn);
std::unique_ptr<Driver> make_cursor(const config::AgentProfile& profile, const Turn& turn);
std::unique_ptr<Driver> make_acp(const config::AgentProfile& profile, const Turn& turn);

/// The shell command that a CLI is to run before and after each tool call.
std::string hook_command();

/// A count from an agent's output; 0 if it is missing or absurd.
std::int64_t count_in(const Json& object, std::string_view key);

/// A sum of money from an agent's output, if it is one.
std::optional<double> amount_in(const Json& object, std::string_view key);

/// The text of a message's content, which is a string or a list of blocks.
std::string text_of(const Json& content);

} // namespace agentd::runtimes
