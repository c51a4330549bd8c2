#pragma once

#include "agentd/daemon/link.hpp"

namespace agentd::cli {

enum class ExitCode { success = 0, failed = 1, bad_input = 2, waiting = 3 };

enum class Takes { nothing, value, values };

/// What a verb does outside a git repository.
enum class Outside {
  refuses,
  joins,   ///< It uses the personal workspace if there is one.
  creates, ///< It uses the personal workspace, and makes it if need be.
};

struct Option {
  std::string names; ///< "RUN" for a positional, else such as "--squash" or "-m,--message".
  std::string help;
  Takes takes = Takes::value;
  bool required = false;

  /// Its names as they are typed, without a "[=VALUE]".
  Strings spellings() const;

  /// The last of its names, less dashes.
  std::string key() const;
};

/// One command line, parsed, with what its verb needs to act.
class Invocation {
public:
  bool has(const std::string& key) const { return options.contains(key); }
  std::string value(const std::string& key) const { return has(key) ? options.at(key).back() : ""; }
  Strings values(const std::string& key) const { return has(key) ? options.at(key) : Strings(); }

  /// A file that the user named: below -C if it is there, else from where they are.
  fs::path file(const std::string& name) const;

  /// Its content; for "-", standard input.
  std::string read_file(const std::string& name) const;

  const git::Repository& repository();
  daemon::Link& link();

  /// Prints the result: `value` with --json, else `text`.
  void print(const Json& value, std::string_view text) const;

  std::map<std::string, Strings> options;
  fs::path folder; ///< From -C, or empty.
  bool json = false;
  Outside outside = Outside::refuses;

private:
  std::optional<git::Repository> m_repository;
  std::optional<daemon::Link> m_link;
};

struct Verb {
  std::string name;
  std::string help;
  std::vector<Option> options;
  ExitCode (*run)(Invocation&);
  Outside outside = Outside::refuses;
};

// The verbs of each source file. `verb_table` groups them for the help.
std::vector<Verb> daemon_verbs();
std::vector<Verb> run_verbs();
std::vector<Verb> ask_verbs();
std::vector<Verb> follow_up_verbs();
std::vector<Verb> schedule_verbs();
std::vector<Verb> artefact_verbs();
std::vector<Verb> studio_verbs();
std::vector<Verb> research_verbs();
std::vector<Verb> trace_verbs();
std::vector<Verb> comparison_verbs();
std::vector<Verb> replay_verbs();
std::vector<Verb> eval_verbs();
std::vector<Verb> pull_request_verbs();
std::vector<Verb> change_review_verbs();
std::vector<Verb> backup_verbs();
std::vector<Verb> system_verbs();
std::vector<Verb> look_verbs();
std::vector<Verb> act_verbs();
std::vector<Verb> steering_verbs();
std::vector<Verb> gc_verbs();
std::vector<Verb> decide_verbs();
std::vector<Verb> import_verbs();
std::vector<Verb> agent_verbs();
std::vector<Verb> tool_verbs();
std::vector<Verb> install_verbs();
std::vector<Verb> chat_verbs();
std::vector<Verb> model_verbs();
std::vector<Verb> skill_verbs();
std::vector<Verb> agent_memory_verbs();

/// Runs a command line and returns its exit code.
int run_command_line(int argc, char** argv);

/// Runs `action`, and shows an error that it throws in the form that the invocation asked for.
int run_guarded(const Invocation& invocation, const std::function<ExitCode()>& action);

} // namespace agentd::cli
