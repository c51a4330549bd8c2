#include "agentd/cli/verb_table.hpp"
#include "agentd/util/embedded.hpp"
#include "agentd/util/version.hpp"

#include <algorithm>
#include <cctype>

namespace agentd::cli {
namespace {

bool is_positional(const Option& option) {
  return !option.names.starts_with('-');
}

/// The first word of each alternative in a help such as "One of: list (the default), show NAME or remove NAME".
Strings choices_in(const std::string& help) {
  const std::string sentence = help.substr(0, help.find(". "));
  Strings choices;
  for (const std::string& alternative : split(replace_all(replace_all(sentence, " or ", ","), ";", ","), ',')) {
    const Strings words = split(alternative, ' ');
    const auto is_word = [](const std::string& word) { return std::islower(static_cast<unsigned char>(word[0])) != 0; };
    const auto end = std::find_if_not(std::ranges::find_if(words, is_word), words.end(), is_word);
    if (end != words.begin() && is_word(*std::prev(end))) {
      append_new(choices, {*std::prev(end)});
    }
  }
  return choices;
}

std::string values_of(const Option& option) {
  if (option.names == "-C" || option.key() == "DIR") {
    return ":folders\n";
  }
  std::string lines;
  if (contains({"ACTION", "CLIENT", "SHELL"}, option.names)) {
    for (const std::string& choice : choices_in(option.help)) {
      lines += choice + "\t\n";
    }
    return lines;
  }
  const std::string words = lower(option.names + " " + option.help);
  const bool takes_path = std::ranges::any_of(Strings{"file", "folder", "path", "diff"}, [&](const std::string& sign) {
    return words.find(sign) != std::string::npos;
  });
  return takes_path ? ":files\n" : "";
}

const Option* option_named(const std::vector<Option>& options, const std::string& word) {
  const auto found = std::ranges::find_if(
      options, [&](const Option& option) { return !is_positional(option) && contains(option.spellings(), word); });
  return found == options.end() ? nullptr : &*found;
}

std::string flags_of(const std::vector<Option>& options) {
  std::string lines;
  for (const Option& option : options) {
    for (const std::string& name : is_positional(option) ? Strings() : option.spellings()) {
      lines += fmt::format("{}\t{}\n", name, option.help);
    }
  }
  return lines + "--help\tPrint the help\n";
}

/// For the positional that follows `given` others.
std::string positional_values(const std::vector<Option>& options, std::size_t given) {
  for (const Option& option : options) {
    if (is_positional(option) && (option.takes == Takes::values || given-- == 0)) {
      return values_of(option);
    }
  }
  return "";
}

std::string roff(std::string_view text) {
  std::string escaped = replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
  escaped = replace_all(replace_all(escaped, "'", "\\(aq"), "`", "\\(ga");
  return escaped.starts_with('.') ? "\\&" + escaped : escaped;
}

std::string option_entries(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) {
    const char* value = option.takes == Takes::nothing || is_positional(option) ? ""
                        : option.names == "-C"                                  ? " \\fIDIR\\fR"
                                                                                : " \\fIVALUE\\fR";
    text += fmt::format(".TP\n\\f{}{}\\fR{}\n{}{}\n", is_positional(option) ? 'I' : 'B',
                        roff(replace_all(option.names, ",", ", ")), value, roff(option.help),
                        option.required && !is_positional(option) ? " (required)" : "");
  }
  return text;
}

std::string synopsis(const Verb& verb) {
  std::string line = "agentd " + verb.name;
  for (const Option& option : verb.options) {
    if (is_positional(option)) {
      const std::string word = option.names + (option.takes == Takes::values ? "..." : "");
      line += option.required ? " " + word : " [" + word + "]";
    }
  }
  return line;
}

} // namespace

std::string completions_of(const Strings& words) {
  std::vector<Verb> verbs;
  for (const VerbGroup& group : verb_table()) {
    verbs.insert(verbs.end(), group.verbs.begin(), group.verbs.end());
  }
  std::vector<Option> options = common_options();
  const Option* awaits_value = nullptr;
  bool has_verb = false;
  std::size_t positionals = 0;
  for (std::size_t index = 0; index + 1 < words.size(); ++index) {
    const std::string& word = words[index];
    if (word == "--") {
      return ":files\n";
    }
    if (awaits_value != nullptr) {
      awaits_value = word == "=" ? awaits_value : nullptr; // bash makes three words of --name=value.
    } else if (word.starts_with('-') && word != "-") {
      const Option* option = option_named(options, word);
      awaits_value = option != nullptr && option->takes != Takes::nothing ? option : nullptr;
    } else if (has_verb) {
      ++positionals;
    } else if (const auto verb = std::ranges::find(verbs, word, &Verb::name); verb != verbs.end()) {
      options.insert(options.begin(), verb->options.begin(), verb->options.end());
      has_verb = true;
    } else {
      return "";
    }
  }

  const std::string last = words.empty() ? "" : words.back();
  if (awaits_value != nullptr) {
    return values_of(*awaits_value);
  }
  if (const auto equals = last.find('='); last.starts_with("--") && equals != std::string::npos) {
    const Option* option = option_named(options, last.substr(0, equals));
    return option != nullptr ? values_of(*option) : "";
  }
  if (last.starts_with('-')) {
    return flags_of(options) + (has_verb ? "" : "--version\tPrint the version\n");
  }
  if (has_verb) {
    return positional_values(options, positionals);
  }
  std::string lines;
  for (const Verb& verb : verbs) {
    lines += fmt::format("{}\t{}\n", verb.name, verb.help);
  }
  return lines;
}

std::string manual_page() {
  std::string commands;
  for (const VerbGroup& group : verb_table()) {
    commands += fmt::format(".SH COMMANDS: {}\n", roff(upper(group.heading)));
    for (const Verb& verb : group.verbs) {
      commands += fmt::format(".SS {}\n{}.\n{}", roff(synopsis(verb)), roff(verb.help), option_entries(verb.options));
    }
  }
  return fill_template(find_embedded("templates/system/agentd.1").value_or(""),
                       {{"version", std::string(version())},
                        {"summary", roff(k_summary)},
                        {"options", std::string(trim(option_entries(common_options())))},
                        {"commands", std::string(trim(commands))}});
}

} // namespace agentd::cli
