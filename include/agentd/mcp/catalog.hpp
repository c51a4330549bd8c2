#pragma once

#include "agentd/api/operation.hpp"

#include <optional>

// What the server offers, which depends only on who asks.
namespace agentd::mcp {

struct Audience {
  api::Principal principal = api::Principal::main_agent;
  std::optional<core::Role> role; ///< Of a launched agent.
  bool has_attachments = false;   ///< Its run has some.

  bool is_main() const { return principal == api::Principal::main_agent; }
};

/// Capabilities and instructions.
Json introduction(const Audience& audience);

Json list_tools(const Audience& audience);
Json list_resources(const Audience& audience);
Json list_prompts(const Audience& audience);

/// Throws an Error for an unknown prompt or a missing argument.
Json get_prompt(const Audience& audience, const std::string& name, const Json& arguments);

} // namespace agentd::mcp
