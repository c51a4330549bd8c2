#pragma once

#include "agentd/daemon/link.hpp"

namespace agentd::cli {

/// Shows a run's progress on standard error until it stops running: a live table on a terminal, else a line for each
/// change. With `after`, the changes since that event are shown too.
void follow_run(daemon::Link& link, const std::string& run_id, std::optional<std::int64_t> after);

/// From a reply of `GET /status`: why the daemon's work is held up, as a line for the user, or "".
std::string describe_hold_up(const Json& status);

} // namespace agentd::cli
