#pragma once

#include "agentd/util/names.hpp"

#include <array>

namespace agentd::core {

enum class StepKind { message, thought, command, edit, read, tool, notice, refusal, note };
constexpr auto enum_names(StepKind /*unused*/) {
  return std::array{"message", "thought", "command", "edit", "read", "tool", "notice", "refusal", "note"};
}

/// One thing that an agent did, put so that a person can follow it.
struct Step {
  StepKind kind = StepKind::message;
  std::string title; ///< One line: the command, the path, the start of the message.
  std::string detail;
  bool failed = false;
  std::string time; ///< Set when it is recorded.
};

enum class ActionKind { read, edit, command };
constexpr auto enum_names(ActionKind /*unused*/) {
  return std::array{"read", "edit", "command"};
}

/// Something that an agent is about to do.
struct Action {
  ActionKind kind = ActionKind::read;
  std::string target;    ///< A path, or a shell command line.
  std::string directory; ///< What a relative path starts from; by default the worktree.
};

} // namespace agentd::core
