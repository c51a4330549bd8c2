#pragma once

#include "agentd/core/attempt.hpp"

namespace agentd::core {

/// In place of an agent's name, on an attempt that ran a card's `command`.
constexpr const char* k_command = "command";

/// Whether a model may have been paid for it, so that without a cost of its own a sum's cost is unknown.
bool is_billed(const Attempt& attempt);

Spending spending_of(const std::vector<Attempt>& attempts);

/// For an agent that a budget in tokens, or else one in money, cannot stop.
std::string unmetered_warning(const std::string& agent, bool of_tokens);

/// Adds what an attempt has used since it was last counted.
void add_difference(Spending& spent, const Usage& before, const Usage& now);

} // namespace agentd::core
