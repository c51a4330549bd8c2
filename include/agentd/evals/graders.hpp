#pragma once

// What an agent case expects, and how what an agent did is graded by it.

#include "agentd/core/message.hpp"
#include "agentd/evals/result.hpp"

#include <functional>

namespace agentd::evals {

struct Expected {
  std::optional<Strings> available_tools;
  Strings required_tools;
  Strings forbidden_tools;
  bool ordered = false;
  std::optional<int> tool_repetition_max;

  Strings must_contain;
  Strings must_contain_any;
  Strings forbidden_output;
  bool semantic_match = true;

  Strings files;
  Strings file_contains;
  Strings file_lacks;
  Strings folders;

  std::optional<int> max_iterations;
  bool loop_protection = false;
  std::optional<int> max_tool_calls;
  std::optional<double> max_latency_ms;
  std::optional<double> max_tokens;
};

struct Scoring {
  double max_score = 100;
  double pass_threshold = 80;
  double result_penalty = 100;
  double process_penalty = 10;
  double extra_call_penalty = 10;
};

struct ToolUse {
  core::ToolRequest call;
  bool succeeded = false;
};

/// What the agent did. What agentd could not see is absent.
struct Observed {
  Check ending;
  std::string code; ///< Why its attempt did not complete.
  std::string output;
  std::optional<std::vector<ToolUse>> tools;
  std::optional<int> iterations;
  std::optional<std::int64_t> tokens;
  std::int64_t latency_ms = 0;
  std::function<std::optional<std::string>(const std::string& path)> read_file;
  std::function<bool(const std::string& path)> has_folder;
};

Grade grade(const Expected& expected, const Scoring& scoring, const Observed& observed);

} // namespace agentd::evals
