#pragma once

#include "agentd/core/shell_line.hpp"

// Judges a shell command line by its words. This guards against mistakes; it cannot know what a program does.
namespace agentd::core {

/// Why a line may not run, or "" if it may. Blocked beats allowed. `blocked` is besides the defaults, which let a
/// lockfile's packages be installed. An empty `allowed` does not bind; any other also refuses what cannot be analysed.
std::string problem_with_command(std::string_view line, const Strings& allowed, const Strings& blocked);

/// Every command of a line, with those that `env`, `sh -c` and the like would start. Throws `invalid_command`.
std::vector<SimpleCommand> commands_in(std::string_view line);

} // namespace agentd::core
