#pragma once

#include "agentd/cli/verb.hpp"
#include "agentd/daemon/daemon.hpp"

// What the verbs that start a daemon share.
namespace agentd::cli {

/// From --port and --idle-timeout.
daemon::Options serve_options(const Invocation& invocation);

Option personal_option();

/// Acts on that option. Call it before the repository is looked for.
void choose_personal_workspace(Invocation& invocation);

} // namespace agentd::cli
