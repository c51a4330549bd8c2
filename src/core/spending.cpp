#include "agentd/core/spending.hpp"

namespace agentd::core {

bool is_billed(const Attempt& attempt) {
  const bool turned_away = attempt.code == "auth_required" || attempt.code == "quota_exhausted";
  if (attempt.agent == k_command || attempt.agent == k_owner) {
    return false;
  }
  // An outside agent has no name, and tells nothing of its usage.
  return attempt.usage || attempt.agent.empty() || (attempt.worked_ms > 0 && !turned_away);
}

Spending spending_of(const std::vector<Attempt>& attempts) {
  Spending spent;
  for (const Attempt& attempt : attempts) {
    spent.time_ms += attempt.worked_ms;
    if (is_billed(attempt)) {
      spent.add(attempt.usage);
    }
  }
  return spent;
}

std::string unmetered_warning(const std::string& agent, bool of_tokens) {
  return agent + (of_tokens ? " reports no tokens, so a budget in tokens cannot stop it; one in time can"
                            : " reports no cost, so a budget in money cannot stop it; one in time can, as can `prices` "
                              "in its profile if it reports tokens");
}

void add_difference(Spending& spent, const Usage& before, const Usage& now) {
  spent.input_tokens += now.input_tokens - before.input_tokens;
  spent.cached_input_tokens += now.cached_input_tokens - before.cached_input_tokens;
  spent.output_tokens += now.output_tokens - before.output_tokens;
  spent.known_cost_usd += now.known_cost() - before.known_cost();
}

} // namespace agentd::core
