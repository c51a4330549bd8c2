#pragma once

#include "agentd/core/activity.hpp"
#include "agentd/util/json_fwd.hpp"

namespace agentd::runtimes {

/// A tool call of the Agent Client Protocol, which an agent describes bit by bit.
struct AcpToolCall {
  std::string kind;
  std::string title;
  std::string command;
  std::string directory;
  Strings paths;
  bool is_told = false; ///< As a step.

  /// Takes the fields that `update` has.
  void merge(const Json& update);

  /// What it is about to do, as far as a card has rules for that.
  std::vector<core::Action> actions() const;

  core::StepKind step_kind() const;

  /// The memory that its texts take.
  std::size_t size() const;
};

} // namespace agentd::runtimes
