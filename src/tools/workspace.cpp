#include "agentd/tools/workspace.hpp"

#include "agentd/core/commands.hpp"
#include "agentd/git/git.hpp"
#include "agentd/sandbox/sandbox.hpp"
#include "agentd/tools/confinement.hpp"
#include "agentd/util/json.hpp"

namespace agentd::tools {
namespace {

constexpr std::size_t k_kept_output = 8000;
constexpr Millis k_git_timeout = std::chrono::minutes(5);
constexpr int k_timeout_status = 124; // As timeout(1) has it.
constexpr int k_signal_status = 128;

/// Every process of every tool is made here.
platform::Command prepared(platform::Command command) {
  command.environment = platform::Environment::current();
  git::forget_repository(command.environment);
  command.environment.set("GIT_TERMINAL_PROMPT", "0");
  command.supervised = true;
  return command;
}

Strings blocked_paths(const config::Field& input, const Limits& limits) {
  Strings patterns = input["blocked_paths"].texts();
  append_new(patterns, limits.card ? limits.card->blocked_paths : Strings());
  return patterns;
}

bool is_in_checkout(const fs::path& folder) {
  return fs::exists(folder / ".git") || (folder.has_relative_path() && is_in_checkout(folder.parent_path()));
}

/// What a task that only reads may not run. The audit catches what gets past this.
const Strings& changing_commands() {
  static const Strings commands =
      split("sed -i,sed --in-place,git add,git am,git apply,git checkout,git cherry-pick,git clean,git commit,"
            "git merge,git mv,git pull,git rebase,git reset,git restore,git revert,git rm,git switch",
            ',');
  return commands;
}

/// The files that one of the everyday file commands would change.
Strings changed_by(const core::SimpleCommand& command) {
  const std::string program = command.words.empty() ? "" : fs::path(command.words[0].text).filename();
  if (contains({"cp", "ln"}, program)) {
    return {command.words.back().text};
  }
  Strings files;
  if (contains({"mkdir", "mv", "rm", "rmdir", "tee", "touch"}, program)) {
    std::ranges::transform(command.words.begin() + 1, command.words.end(), std::back_inserter(files),
                           &core::ShellWord::text);
    std::erase_if(files, [](const std::string& word) { return word.starts_with('-'); });
  }
  return files;
}

} // namespace

Workspace::Workspace(const config::Field& input, Limits limits, const fs::path& folder)
    : m_limits(std::move(limits)), m_blocks({}, blocked_paths(input, m_limits), m_limits.exemptions) {
  restrict(input["allowed_paths"].texts(), input["allowed_commands"].texts(), input["blocked_commands"].texts());
  const fs::path named = folder / input["repo_root"].text(".");
  if (card()) {
    restrict(card()->allowed_paths, card()->allowed_commands, card()->blocked_commands);
    restrict({}, {}, may_write() ? Strings() : changing_commands());
    enter(folder);
    m_folder = working_folder(fs::absolute(named));
  } else {
    enter(named);
  }
}

void Workspace::restrict(const Strings& paths, const Strings& commands, const Strings& blocked_commands) {
  m_restrictions.push_back(
      {paths.empty() ? std::nullopt : std::optional(core::PathSet(paths)), commands, blocked_commands});
}

void Workspace::enter(const fs::path& folder) {
  if (!fs::is_directory(folder)) {
    throw bad_input("not_a_folder", fmt::format("{} is not a folder", folder.string()));
  }
  m_root = m_folder = fs::canonical(folder);
  m_is_checkout = is_in_checkout(m_folder);
  if (m_is_checkout) {
    // Patterns are always judged from the top, or starting inside a blocked folder would reveal it.
    std::string top = git({"rev-parse", "--show-toplevel"});
    top.pop_back();
    m_root = fs::canonical(top);
  }
}

bool Workspace::blocks(const std::string& path) const {
  return m_blocks.blocks(path);
}

bool Workspace::shows(const std::string& path) const {
  return !blocks(path) && std::ranges::all_of(m_restrictions, [&](const Restriction& restriction) {
    return !restriction.allowed_paths || restriction.allowed_paths->contains(path);
  });
}

std::optional<std::string> Workspace::locate(const fs::path& file) const {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(file, error);
  return error ? std::nullopt : core::resolve_inside(real.lexically_relative(m_root).string());
}

fs::path Workspace::working_folder(const std::string& name) const {
  const std::optional<std::string> path = locate(m_folder / name);
  if (!path) {
    throw forbidden(fmt::format("{} is outside {}", name, m_root.string()));
  }
  if (path->empty()) {
    return m_root;
  }
  // A folder above the allowed paths will do: that is where a project's tests are run from.
  const core::PathSet below({*path});
  const auto leads_in = [&](const Restriction& restriction) {
    return !restriction.allowed_paths || restriction.allowed_paths->overlaps(below);
  };
  if (blocks(*path + "/_") || !std::ranges::all_of(m_restrictions, leads_in)) {
    throw forbidden(fmt::format("the folder {} is blocked or outside the allowed paths", *path));
  }
  if (!fs::is_directory(m_root / *path)) {
    throw bad_input("not_a_folder", fmt::format("{} is not a folder", name));
  }
  return m_root / *path;
}

void Workspace::check_command(const std::string& line, const fs::path& folder) const {
  for (const Restriction& restriction : m_restrictions) {
    const std::string problem =
        core::problem_with_command(line, restriction.allowed_commands, restriction.blocked_commands);
    if (!problem.empty()) {
      throw forbidden(problem);
    }
  }
  for (const core::SimpleCommand& command : core::commands_in(line)) {
    check_files(command, folder);
  }
}

void Workspace::check_files(const core::SimpleCommand& command, const fs::path& folder) const {
  Strings named = command.reads;
  if (!command.words.empty() && !contains({"echo", "printf"}, command.words[0].text)) {
    std::ranges::transform(command.words, std::back_inserter(named), &core::ShellWord::text);
  }
  for (const std::string& name : named) {
    std::error_code not_a_path;
    const auto path = fs::exists(folder / name, not_a_path) ? locate(folder / name) : std::nullopt;
    if (path && !path->empty() && blocks(*path)) {
      throw forbidden(fmt::format("{} is a blocked path", *path));
    }
  }
  Strings written = may_write() ? Strings() : changed_by(command);
  append_new(written, command.writes);
  for (const std::string& name : written) {
    const std::optional<std::string> path = locate(folder / name);
    // An absolute path elsewhere, such as /dev/null, is meant; a relative one that leads out is a mistake.
    if (path ? !may_write() || !shows(*path) : !name.starts_with('/')) {
      throw forbidden(fmt::format("the command may not write to {}: {}", name,
                                  may_write() ? "it is blocked or outside the allowed paths" : "the task only reads"));
    }
  }
}

Json Workspace::run_shell(const std::string& line, const fs::path& folder, Millis timeout) const {
  std::string out;
  std::string err;
  bool truncated = false;
  const auto keep_end = [&](std::string& kept) {
    return [&](std::string_view chunk) {
      kept += chunk;
      if (kept.size() > k_kept_output) {
        truncated = true;
        kept = tail(kept, k_kept_output - std::string_view("...").size());
      }
    };
  };
  const platform::Command command = prepared({.arguments = {"/bin/sh", "-c", "--", line},
                                              .directory = folder,
                                              .timeout = timeout,
                                              .on_stdout = keep_end(out),
                                              .on_stderr = keep_end(err)});
  const auto [ended, level] = run_confined(command, m_root, m_limits);
  const bool timed_out = ended.ending == platform::Ending::timed_out;
  Json result = {{"ok", ended.succeeded()}, {"command", line},        {"stdout", out},
                 {"stderr", err},           {"truncated", truncated}, {"timed_out", timed_out}};
  result["returncode"] =
      timed_out ? k_timeout_status : ended.code + (ended.ending == platform::Ending::signalled ? k_signal_status : 0);
  if (!ended.succeeded()) {
    const std::string refusal =
        sandbox::explain_refusal(out + "\n" + err, level, config::user_config_file(command.environment));
    result["error"] = "the command " + ended.describe() + (refusal.empty() ? "" : ". " + refusal);
  }
  return result;
}

platform::ProcessResult Workspace::try_git(const Strings& arguments, const fs::path& folder, std::size_t limit) const {
  const std::stop_source enough;
  const auto keep_start = [&](std::string& kept, std::size_t most) {
    return [&, most](std::string_view chunk) {
      kept += chunk.substr(0, most - kept.size());
      if (kept.size() == most) {
        enough.request_stop();
      }
    };
  };
  Strings all = {"git", "--no-optional-locks", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"};
  all.insert(all.end(), arguments.begin(), arguments.end());
  std::string out;
  std::string err;
  platform::ProcessResult result = platform::run_process(prepared({.arguments = all,
                                                                   .directory = folder.empty() ? m_root : folder,
                                                                   .timeout = k_git_timeout,
                                                                   .stop = enough.get_token(),
                                                                   .on_stdout = keep_start(out, limit),
                                                                   .on_stderr = keep_start(err, k_max_git_bytes)}));
  result.ending = enough.stop_requested() ? platform::Ending::stopped : result.ending;
  result.out = std::move(out);
  result.err = tail(trim(err), k_kept_output);
  return result;
}

std::string Workspace::git(const Strings& arguments, const fs::path& folder) const {
  platform::ProcessResult result = try_git(arguments, folder);
  if (!result.succeeded()) {
    throw Error(ErrorKind::unavailable, "git_failed",
                fmt::format("git {} {}: {}", arguments.front(), result.describe(), result.err));
  }
  return std::move(result.out);
}

std::string read_action(const config::Field& input, const Strings& known) {
  std::string action = replace_all(lower(input["action"].text(known.front())), "_", "-");
  if (!contains(known, action)) {
    throw bad_input("invalid_value",
                    fmt::format("{} It is one of: {}", unknown_name("action", action, known), join(known)));
  }
  return action;
}

std::string required_text(const config::Field& input, const std::string& key) {
  std::string text = input[key].text();
  if (text.empty()) {
    throw bad_input("missing_argument", fmt::format("\"{}\" is required", key));
  }
  return text;
}

config::ProjectFiles project_files(const fs::path& folder) {
  config::ProjectFiles files{.read = [folder](const std::string& name) {
    return fs::is_regular_file(folder / name) ? platform::read_file(folder / name).value_or("") : "";
  }};
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    files.names.push_back(entry.path().filename());
  }
  return files;
}

} // namespace agentd::tools
