#include "agentd/core/commands.hpp"

#include "agentd/util/error.hpp"

#include <algorithm>
#include <optional>

namespace agentd::core {
namespace {

using Words = std::vector<ShellWord>;

/// Whether a word is in a list that spaces separate.
bool among(std::string_view list, std::string_view word) {
  return !word.empty() && word.find(' ') == std::string_view::npos &&
         fmt::format(" {} ", list).find(fmt::format(" {} ", word)) != std::string::npos;
}

bool is_option(std::string_view word) {
  return word.size() > 1 && word.front() == '-';
}

bool is_short_options(std::string_view word) {
  return is_option(word) && word[1] != '-';
}

/// "/usr/bin/Git" is "git".
std::string program_name(std::string_view path) {
  return lower(path.substr(path.rfind('/') + 1));
}

std::string show(const Words& words) {
  Strings texts;
  for (const ShellWord& word : words) {
    texts.push_back(word.text);
  }
  return head(join(texts, " "), 120);
}

// Finding the commands that other commands start.

struct Wrapper {
  std::string_view programs;
  std::string_view subcommands;   ///< One of these comes first, if there are any.
  std::string_view value_options; ///< Those that take the next word.
  int operands;                   ///< How many come before the command.
  bool harmless;                  ///< An allow list need name only the command that it starts.
};

constexpr Wrapper k_wrappers[] = {
    {"env", "", "-u --unset -C --chdir", 0, true},
    {"command builtin exec nohup setsid busybox", "", "-a", 0, true},
    {"time", "", "-f --format -o --output", 0, true},
    {"nice ionice stdbuf", "", "-n --adjustment -c -i -o -e", 0, true},
    {"timeout", "", "-k --kill-after -s --signal", 1, true},
    {"xargs", "", "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs", 0, true},
    {"python python3", "-m", "", 0, true},
    {"uv poetry pipenv bundle", "run exec", "--with --project --python", 0, true},
    {"sudo doas", "", "-u --user -g --group -C -D --chdir -h -p -R -T -U", 0, false},
    {"flock", "", "-w --timeout -E", 1, false},
    {"watch", "", "-n --interval", 0, false},
    {"npx bunx uvx corepack", "", "-p --package --from", 0, false},
    {"npm pnpm yarn", "exec dlx", "-p --package", 0, false},
};

/// A command, and how it relates to the one that starts it.
struct Launch {
  SimpleCommand command;
  std::optional<std::size_t> parent;
  std::size_t offset = 0; ///< Where it begins among its parent's words.
  bool only_wraps = false;
};

class Analysis {
public:
  explicit Analysis(std::string_view line) { add_script(line, std::nullopt, 0, 0); }

  std::vector<Launch> steps;
  std::string unclear;

private:
  void add_script(std::string_view script, std::optional<std::size_t> parent, std::size_t offset, int depth) {
    ShellLine line = parse_shell_line(script, depth);
    unclear = line.unclear.empty() ? unclear : line.unclear;
    for (SimpleCommand& command : line.commands) {
      add({std::move(command), parent, offset}, depth);
    }
  }

  void add(Launch step, int depth) {
    if (depth > k_max_command_depth) {
      throw bad_input("invalid_command", "the command is nested too deeply");
    }
    const SimpleCommand command = step.command;
    const std::size_t self = steps.size();
    steps.push_back(std::move(step));
    std::ranges::for_each(command.assignments, [&](const std::string& text) { note_assignment(text); });
    if (command.words.empty()) {
      return;
    }
    const std::string program = program_name(command.words[0].text);
    if (command.words[0].expands) {
      unclear = "the name of a program is computed";
    } else if (among("sh bash dash zsh ksh", program)) {
      add_shell(command, self, depth + 1);
    } else if (among("eval trap", program)) {
      add_words_as_script(command.words, 1, command.words.size(), self, depth + 1);
    } else if (program == "find") {
      add_find_actions(command.words, self, depth + 1);
    } else {
      add_wrapped(command, self, depth + 1);
    }
  }

  void note_assignment(const std::string& text) {
    const std::string name = text.substr(0, text.find('='));
    if (among("PATH ENV BASH_ENV GIT_EXTERNAL_DIFF", name) || name.starts_with("LD_") ||
        name.starts_with("GIT_CONFIG")) {
      unclear = fmt::format("setting {} changes what a name runs", name);
    }
  }

  void add_words_as_script(const Words& words, std::size_t from, std::size_t to, std::size_t self, int depth) {
    std::string script;
    for (std::size_t at = from; at < to; ++at) {
      script += words[at].text + " ";
      unclear = words[at].expands ? "the text of a script is computed" : unclear;
    }
    add_script(script, self, from, depth);
  }

  void add_shell(const SimpleCommand& command, std::size_t self, int depth) {
    const Words& words = command.words;
    bool inline_script = false;
    std::size_t at = 1;
    for (; at < words.size() && (words[at].text.starts_with('-') || words[at].text.starts_with('+')); ++at) {
      const std::string& option = words[at].text;
      inline_script = inline_script || (is_short_options(option) && option.find('c') != std::string::npos);
      at += !option.starts_with("--") && lower(option).ends_with('o') ? 1 : 0;
    }
    if (at >= words.size()) {
      unclear = "a shell reads its commands from standard input";
      add_script(command.input, self, words.size(), depth);
    } else if (inline_script) {
      steps[self].only_wraps = true;
      add_words_as_script(words, at, at + 1, self, depth);
    }
  }

  void add_find_actions(const Words& words, std::size_t self, int depth) {
    for (std::size_t at = 1; at < words.size(); ++at) {
      if (among("-exec -execdir -ok -okdir", words[at].text)) {
        Launch action{.parent = self, .offset = at + 1};
        while (++at < words.size() && !among("; +", words[at].text)) {
          action.command.words.push_back(words[at]);
        }
        add(std::move(action), depth);
      }
    }
  }

  void add_wrapped(const SimpleCommand& command, std::size_t self, int depth) {
    const Words& words = command.words;
    const std::string program = program_name(words[0].text);
    const auto* wrapper = std::ranges::find_if(k_wrappers, [&](const Wrapper& known) {
      return among(known.programs, program) && words.size() > 1 &&
             (known.subcommands.empty() || among(known.subcommands, words[1].text));
    });
    if (wrapper == std::end(k_wrappers) || (program == "command" && lower(words[1].text) == "-v")) {
      return;
    }
    std::size_t at = wrapper->subcommands.empty() ? 1 : 2;
    for (int operands = wrapper->operands; at < words.size(); ++at) {
      const std::string& word = words[at].text;
      unclear = words[at].expands && !is_assignment(word) ? "the name of a program is computed" : unclear;
      if ((program == "env" && among("-S --split-string", word)) || (!wrapper->harmless && word == "-c")) {
        add_words_as_script(words, at + 1, words.size(), self, depth);
        return;
      }
      if (is_assignment(word)) {
        note_assignment(word);
      } else if (word.starts_with('-')) {
        at += among(wrapper->value_options, word) ? 1 : 0;
        unclear = word.find(' ') != std::string::npos ? "an option may hold a command" : unclear;
      } else if (operands-- == 0) {
        break;
      }
    }
    if (at < words.size()) {
      Launch inner{.command = {.input = command.input}, .parent = self, .offset = at};
      inner.command.words.assign(words.begin() + static_cast<std::ptrdiff_t>(at), words.end());
      if (program == "xargs") {
        inner.command.words.push_back({"...", true});
      }
      steps[self].only_wraps = wrapper->harmless;
      add(std::move(inner), depth);
    }
  }
};

// Blocking.

const Strings& default_blocked_commands() {
  static const Strings commands = {"npm install", "pnpm install", "git push", "git reset --hard", "deploy", "publish"};
  return commands;
}

/// Programs whose arguments are names and texts, never something to do.
constexpr std::string_view k_data_programs =
    "[ awk basename cat cd chmod cmp command cp cut diff dirname du echo egrep fd file find grep head jq less ln ls "
    "man "
    "mkdir mv printf pytest readlink realpath rg rm rmdir sed sort stat tail tee test touch tr tree type uniq wc which";

constexpr std::string_view k_interpreters = ". source sh bash dash zsh ksh node tsx bun python python3 ruby perl php";

/// A command as blocks see it: in lower case, with its options apart.
struct Reading {
  explicit Reading(const Words& words) : program(program_name(words[0].text)) {
    const std::string_view value_options =
        program == "git"             ? "-C -c --git-dir --work-tree --namespace --config-env --attr-source"
        : among("npm pnpm", program) ? "-C --prefix --dir -F --filter --workspace --omit --include --registry --cache "
                                       "--loglevel --reporter --userconfig"
                                     : "";
    for (std::size_t at = 1; at < words.size(); ++at) {
      const std::string& word = words[at].text;
      if (is_option(word)) {
        options.push_back(lower(word));
        at += among(value_options, word) || (program == "npm" && word == "-w") ? 1 : 0;
      } else {
        computed_subcommand = computed_subcommand || (operands.empty() && words[at].expands && !value_options.empty());
        operands.push_back(lower(word));
      }
    }
    if (among("npm pnpm", program) && !operands.empty() && among("i in add", operands[0])) {
      operands[0] = "install";
    }
  }

  bool has_option(const std::string& wanted) const {
    const auto has_letter = [&](char letter) {
      return std::ranges::any_of(options, [&](const std::string& option) {
        return is_short_options(option) && option.find(letter) != std::string::npos;
      });
    };
    if (is_short_options(wanted) && wanted.size() <= 4) {
      return std::ranges::all_of(wanted, has_letter); // "-rf" is also "-f -r".
    }
    return std::ranges::any_of(
        options, [&](const std::string& option) { return option == wanted || option.starts_with(wanted + "="); });
  }

  bool installs_lockfile() const {
    return among("npm pnpm", program) && operands == Strings{"install"} && !has_option("-g") && !has_option("--global");
  }

  std::string program;
  Strings options;
  Strings operands;
  bool computed_subcommand = false;
  bool only_wraps = false;
};

/// A rule's word may end in "*".
bool word_matches(std::string_view rule, std::string_view word) {
  return rule.ends_with('*') ? word.starts_with(rule.substr(0, rule.size() - 1)) : word == rule;
}

/// "deploy" names "scripts/deploy.sh" too.
bool names_program(std::string_view rule, std::string_view path) {
  const std::string name = program_name(path);
  return word_matches(rule, name) || name.substr(0, name.rfind('.')) == rule;
}

/// A rule of one word also blocks a script, subcommand or target of that name: `npm run deploy:prod`.
bool names_action(const std::string& rule, const Reading& command) {
  if (command.operands.empty() || command.only_wraps || among(k_data_programs, command.program)) {
    return false;
  }
  const std::string& first = command.operands[0];
  if (among(k_interpreters, command.program) && names_program(rule, first)) {
    return true;
  }
  if (command.program == "git" || first == "test") {
    return first == rule;
  }
  return std::ranges::any_of(command.operands,
                             [&](const std::string& operand) { return contains(split(operand, ':'), rule); });
}

bool blocks(const Reading& rule, const Reading& command) {
  if (rule.options.empty() && rule.operands.empty() && names_action(rule.program, command)) {
    return true;
  }
  if (!names_program(rule.program, command.program) ||
      !std::ranges::all_of(rule.options, [&](const std::string& option) { return command.has_option(option); })) {
    return false;
  }
  auto operand = command.operands.begin();
  for (const std::string& wanted : rule.operands) {
    operand = std::find_if(operand, command.operands.end(),
                           [&](const std::string& word) { return word_matches(wanted, word); });
    if (operand == command.operands.end()) {
      return false;
    }
    ++operand;
  }
  // `git stash push` is not `git push`.
  return rule.program != "git" || rule.operands.empty() || word_matches(rule.operands[0], command.operands[0]);
}

std::vector<Words> parts_of(const std::string& rule) {
  std::vector<Words> parts;
  for (SimpleCommand& command : parse_shell_line(rule).commands) {
    if (!command.words.empty()) {
      parts.push_back(std::move(command.words));
    }
  }
  return parts;
}

/// A rule of several commands, such as `curl | sh`, blocks a line that has them all.
std::string problem_with_blocked(const std::vector<Reading>& commands, const Strings& rules) {
  for (const std::string& rule : rules) {
    const std::vector<Words> parts = parts_of(rule);
    const auto is_present = [&](const Words& part) {
      const Reading wanted(part);
      return std::ranges::any_of(commands, [&](const Reading& command) { return blocks(wanted, command); });
    };
    if (!parts.empty() && std::ranges::all_of(parts, is_present)) {
      return fmt::format("\"{}\" is a blocked command", head(rule, 120));
    }
  }
  return "";
}

// Allowing.

/// A program of the same name in another folder is another program.
std::string_view without_system_folder(std::string_view path) {
  const std::size_t name = path.rfind('/') + 1;
  return among("/bin/ /usr/bin/ /usr/local/bin/", path.substr(0, name)) ? path.substr(name) : path;
}

/// Whether the command starts with the rule's words.
bool allows(const Words& rule, const Words& words) {
  if (!word_matches(without_system_folder(rule[0].text), without_system_folder(words[0].text))) {
    return false;
  }
  auto word = words.begin() + 1;
  return std::all_of(rule.begin() + 1, rule.end(), [&](const ShellWord& wanted) {
    word += word != words.end() && word->text == "--no-pager" && wanted.text != word->text ? 1 : 0;
    return word == words.end() ? wanted.text == "*" : word_matches(wanted.text, (word++)->text);
  });
}

std::string problem_with_allowed(const Analysis& analysis, const Strings& allowed) {
  std::vector<Words> rules;
  for (const std::string& rule : allowed) {
    std::ranges::move(parts_of(rule), std::back_inserter(rules));
  }
  // For each step, how many of its words a rule spells out. `npx eslint` vouches for the `eslint` that it starts.
  std::vector<std::size_t> vouched;
  for (const Launch& step : analysis.steps) {
    const Words& words = step.command.words;
    const std::size_t inherited = step.parent ? vouched[*step.parent] : 0;
    std::size_t& count = vouched.emplace_back(inherited > step.offset ? inherited - step.offset : 0);
    if (words.empty()) {
      continue;
    }
    for (const Words& rule : rules) {
      count = allows(rule, words) ? std::max(count, rule.size()) : count;
    }
    const bool only_wraps = step.only_wraps && without_system_folder(words[0].text).find('/') == std::string::npos;
    if (count == 0 && !only_wraps) {
      return fmt::format("\"{}\" is not among the allowed commands: {}", show(words), join_some(allowed, 20));
    }
  }
  return analysis.unclear.empty() ? "" : "the command cannot be checked against the allowed ones: " + analysis.unclear;
}

} // namespace

std::string problem_with_command(std::string_view line, const Strings& allowed, const Strings& blocked) {
  try {
    Analysis analysis(line);
    std::vector<Reading> commands;
    for (const Launch& step : analysis.steps) {
      if (step.command.words.empty()) {
        continue;
      }
      Reading& command = commands.emplace_back(step.command.words);
      command.only_wraps = step.only_wraps;
      analysis.unclear = command.computed_subcommand ? "a subcommand is computed" : analysis.unclear;
    }
    std::string problem = problem_with_blocked(commands, blocked);
    if (problem.empty()) {
      std::erase_if(commands, [](const Reading& command) { return command.installs_lockfile(); });
      problem = problem_with_blocked(commands, default_blocked_commands());
    }
    return problem.empty() && !allowed.empty() ? problem_with_allowed(analysis, allowed) : problem;
  } catch (const Error& error) {
    return error.what();
  }
}

std::vector<SimpleCommand> commands_in(std::string_view line) {
  Analysis analysis(line);
  std::vector<SimpleCommand> commands;
  for (Launch& step : analysis.steps) {
    commands.push_back(std::move(step.command));
  }
  return commands;
}

} // namespace agentd::core
