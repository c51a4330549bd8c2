#include "agentd/cli/terminal.hpp"
#include "agentd/cli/verb_table.hpp"
#include "agentd/util/version.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>

namespace agentd::cli {
namespace {

constexpr const char* k_folder_help = "Work on the repository that holds this folder";
constexpr const char* k_json_help = "Print one JSON value; progress goes to standard error";

/// CLI11 would read a word such as "[a,b]" as a list. It gets a last byte that no argument can hold, until it is kept.
Strings shielded(Strings words) {
  for (std::string& word : words) {
    if (word.starts_with('[') && word.ends_with(']')) {
      word += '\0';
    }
  }
  return words;
}

std::string unshielded(const std::string& word) {
  return word.substr(0, word.find('\0'));
}

void add_common_options(CLI::App& app, std::string& folder, bool& json) {
  app.add_option("-C", folder, k_folder_help)->type_name("DIR");
  app.add_flag("--json", json, k_json_help);
}

void add_option(CLI::App& command, const Option& option, Invocation& invocation) {
  const auto keep = [&invocation, key = option.key()](const CLI::results_t& values) {
    std::ranges::transform(values, (invocation.options[key] = values).begin(), unshielded);
    return true;
  };
  // Its value must be attached, or it would take the run that follows it.
  if (option.names.find("[=") != std::string::npos) {
    command.add_flag(join(option.spellings(), ","), option.help)
        ->each([&invocation, key = option.key()](const std::string& value) {
          invocation.options[key] = {value == "true" ? "" : value};
        });
    return;
  }
  if (option.takes == Takes::nothing) {
    command.add_flag_callback(option.names, [keep] { keep({"true"}); }, option.help);
    return;
  }
  CLI::Option* added = command.add_option(option.names, keep, option.help)->required(option.required);
  if (option.takes == Takes::values) {
    added->expected(1, -1)
        ->allow_extra_args(!option.names.starts_with('-'))
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  if (option.names.starts_with('-')) {
    added->type_name("VALUE");
  }
}

std::vector<Verb> all_verbs() {
  std::vector<Verb> verbs;
  for (const auto verbs_of_file :
       {act_verbs,           agent_memory_verbs, agent_verbs,      artefact_verbs, ask_verbs,      backup_verbs,
        change_review_verbs, chat_verbs,         comparison_verbs, daemon_verbs,   decide_verbs,   eval_verbs,
        follow_up_verbs,     gc_verbs,           import_verbs,     install_verbs,  look_verbs,     model_verbs,
        pull_request_verbs,  replay_verbs,       research_verbs,   run_verbs,      schedule_verbs, skill_verbs,
        steering_verbs,      studio_verbs,       system_verbs,     tool_verbs,     trace_verbs}) {
    for (Verb& verb : verbs_of_file()) {
      verbs.push_back(std::move(verb));
    }
  }
  return verbs;
}

} // namespace

std::vector<VerbGroup> verb_table() {
  // As in docs/cli.md, which a test compares with the help.
  const std::vector<std::pair<const char*, const char*>> sections = {
      {"Run", "ask research run review schedules studios demo"},
      {"Look", "status wait runs logs diff why audit findings approvals report plan answer agents"},
      {"Examine", "trace replay diff-runs eval evals"},
      {"Act", "land pr retry edit note pause resume cancel approve deny resolve dismiss waive accept finish delete gc"},
      {"Use a result", "artefacts exec commands preview thread threads"},
      {"Bring in and carry away", "import assign backup restore"},
      {"The built-in agent", "chat usage models config skills memory"},
      {"Daemon", "serve stop url token open service"},
      {"Agents and set-up", "mcp hook prompt tool install uninstall init doctor completions manual"}};
  std::vector<Verb> rest = all_verbs();
  std::vector<VerbGroup> groups;
  for (const auto& [heading, names] : sections) {
    groups.push_back({heading, {}});
    for (const std::string& name : split(names, ' ')) {
      if (const auto verb = std::ranges::find(rest, name, &Verb::name); verb != rest.end()) {
        groups.back().verbs.push_back(std::move(*verb));
        rest.erase(verb);
      }
    }
  }
  if (!rest.empty()) {
    groups.push_back({"Other", std::move(rest)});
  }
  return groups;
}

std::vector<Option> common_options() {
  return {{"-C", k_folder_help}, {"--json", k_json_help, Takes::nothing}};
}

int run_command_line(int argc, char** argv) {
  if (argc > 1 && argv[1] == k_complete_word) {
    write_text(stdout, completions_of({argv + 2, argv + argc}));
    return 0;
  }
  CLI::App app(k_summary, "agentd");
  app.set_version_flag("--version", fmt::format("agentd {}", version()));
  app.footer("Exit codes: 0 success, 1 the work failed, 2 bad input, 3 waiting. Try `agentd demo` first.");
  app.require_subcommand(0, 1);
  Invocation invocation;
  std::string folder;
  add_common_options(app, folder, invocation.json);

  const std::vector<VerbGroup> groups = verb_table();
  const Verb* chosen = nullptr;
  Strings names;
  for (const auto& [group, verbs] : groups) {
    for (const Verb& verb : verbs) {
      CLI::App* command = app.add_subcommand(verb.name, verb.help)->group(group)->footer("");
      for (const Option& option : verb.options) {
        add_option(*command, option, invocation);
      }
      add_common_options(*command, folder, invocation.json);
      command->callback([&chosen, &verb] { chosen = &verb; });
      names.push_back(verb.name);
    }
  }

  try {
    app.parse(shielded({std::reverse_iterator(argv + argc), std::reverse_iterator(argv + 1)}));
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    invocation.json = contains({argv + 1, argv + argc}, "--json");
    const auto verbs = app.get_subcommands();
    const Strings extras = app.remaining();
    const std::string message = !extras.empty() && !extras.front().starts_with('-')
                                    ? unknown_name("command", unshielded(extras.front()), names)
                                    : fmt::format("{}; see `agentd {}--help`", error.what(),
                                                  verbs.empty() ? "" : verbs.front()->get_name() + " ");
    return run_guarded(invocation, [&]() -> ExitCode { throw bad_input("usage", message); });
  }
  if (chosen == nullptr) {
    write_text(stderr, app.help());
    return static_cast<int>(ExitCode::bad_input);
  }
  invocation.folder = unshielded(folder);
  invocation.outside = chosen->outside;
  return run_guarded(invocation, [&] { return chosen->run(invocation); });
}

} // namespace agentd::cli
