#pragma once

// What one agent keeps in its folder: MEMORY.md, USER.md, HISTORY.md and knowledge/.

#include "agentd/core/message.hpp"
#include "agentd/tools/agent_tool.hpp"
#include "agentd/util/secrets.hpp"

namespace agentd::memory {

/// The part of a system prompt that holds the agent's memory and names its knowledge files; "" if it has none.
std::string for_prompt(const fs::path& agent_folder, const Secrets& secrets);

bool has_knowledge(const fs::path& agent_folder);

tools::AgentTool memory_search_tool(const fs::path& agent_folder);
tools::AgentTool knowledge_search_tool(const fs::path& agent_folder);

/// `origin` says where an entry came from, such as "r4/t2".
tools::AgentTool remember_tool(const fs::path& agent_folder, const std::string& origin, const Secrets& secrets);

/// Asks a model, and returns its whole reply or throws.
using Ask = std::function<std::string(const std::string& purpose, const std::string& system, const std::string& text)>;

/// Has a model pick out what is worth keeping, stores that, and consolidates a file that has grown large. Returns how
/// many entries were added.
int learn(const fs::path& agent_folder, const std::vector<core::Message>& messages, const std::string& origin,
          const Secrets& secrets, const Ask& ask);

} // namespace agentd::memory
