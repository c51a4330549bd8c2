#pragma once

#include "agentd/config/user_config.hpp"
#include "agentd/core/attempt.hpp"
#include "agentd/platform/process.hpp"

namespace agentd::runtimes {

/// The variables by which a launched agent's `agentd mcp --task` reaches the daemon.
constexpr const char* k_url_variable = "AGENTD_URL";
constexpr const char* k_token_variable = "AGENTD_TASK_TOKEN";

/// What an agent's own output says about how it ended.
struct Conclusion {
  std::string failure; ///< "" if it finished its turn.
  std::string final_message;
  std::string session_id;
  std::optional<core::Usage> usage;
  std::string model; ///< If the agent said.
};

} // namespace agentd::runtimes
