#pragma once

#include "agentd/cli/verb.hpp"

// The one list of commands, from which the help, the completions and the man page are made.
namespace agentd::cli {

constexpr const char* k_summary = "Run several coding agents on one repository, and trust what comes back.";

struct VerbGroup {
  std::string heading;
  std::vector<Verb> verbs;
};

/// A verb that has been given no group comes last, under "Other".
std::vector<VerbGroup> verb_table();

/// Those that every verb takes.
std::vector<Option> common_options();

/// The scripts in templates/system ask with this word, and then the words of the line up to the cursor.
constexpr std::string_view k_complete_word = "__complete";

/// What the last word could be: ":files", ":folders", or lines of a word, a tab and its help.
std::string completions_of(const Strings& words);

/// agentd(1), in roff.
std::string manual_page();

} // namespace agentd::cli
