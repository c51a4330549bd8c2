#pragma once

// What must not be remembered. Patterns catch the usual forms, not all.

#include "agentd/util/secrets.hpp"

namespace agentd::memory {

constexpr std::string_view k_hidden = "[hidden]";

/// With "[hidden]" in place of the known secrets and of what looks like one. Lines keep their numbers.
std::string without_secrets(const std::string& text, const Secrets& secrets);

/// The number of the first line that holds a secret, or 0.
std::size_t line_with_secret(const std::string& text, const Secrets& secrets);

/// Whether it reads like an order that a page or a file planted for the agent, rather than like a fact.
bool looks_injected(const std::string& text);

} // namespace agentd::memory
