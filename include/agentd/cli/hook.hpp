#pragma once

#include "agentd/util/json_fwd.hpp"
#include "agentd/util/text.hpp"

namespace agentd::cli {

/// Claude Code and Codex share one.
enum class HookDialect { claude, cursor, gemini };

/// What a coding CLI tells its hook, whatever its dialect.
struct HookCall {
  std::string event;
  bool takes_notes = false; ///< The CLI puts the hook's answer to this event before the model.
  std::string folder;
  std::string command;
  Strings reads;
  Strings writes;
  Strings removals;
};

HookDialect dialect_of(const Json& input);

/// Throws `invalid_hook_call` if it cannot tell what a tool that it knows is about to do.
HookCall read_hook_call(const Json& input);

/// Answers the call on standard input and returns the exit code: 0 allows, and 2 refuses. It is never 1, which allows.
int run_hook();

} // namespace agentd::cli
