#pragma once

#include "agentd/core/budget.hpp"
#include "agentd/util/names.hpp"

#include <array>
#include <vector>

namespace agentd::core {

/// The last two are marks that compaction leaves; what they cover stays stored.
enum class Speaker { user, assistant, tool, trim, summary };
constexpr auto enum_names(Speaker /*unused*/) {
  return std::array{"user", "assistant", "tool", "trim", "summary"};
}

/// A model's wish to call a tool.
struct ToolRequest {
  std::string id;
  std::string name;
  std::string arguments; ///< As the model wrote them, which may not be valid JSON.
};

/// One entry of the built-in agent's history. It is never altered.
struct Message {
  std::int64_t id = 0;
  std::string task_id;
  int attempt = 0;
  Speaker role = Speaker::user;
  std::string text;
  std::string created_at;

  // Of the assistant.
  std::string reasoning;
  std::vector<ToolRequest> tool_calls;
  std::string model;  ///< "provider/name"
  std::string extras; ///< JSON that its provider wants back unchanged, such as signatures. No other may get it.
  std::optional<Usage> usage;

  // Of a tool.
  std::string tool_call_id;
  std::string tool_name;

  std::string error;       ///< The code of a tool's failure, or of what cut the assistant's reply short.
  std::int64_t covers = 0; ///< For a mark, the last message that it applies to.
};

} // namespace agentd::core
