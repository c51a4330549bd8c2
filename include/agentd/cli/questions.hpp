#pragma once

#include "agentd/core/approval.hpp"
#include "agentd/daemon/link.hpp"

namespace agentd::cli {

/// An approval from its view, less its plan.
core::Approval approval_from(Json view);

/// If a person is at the terminal and the run waits for a decision, asks for it. Returns whether one was made.
bool ask_at_terminal(daemon::Link& link, const std::string& run_id, const std::stop_token& stop = {});

} // namespace agentd::cli
