#pragma once

#include "agentd/daemon/state_folder.hpp"
#include "agentd/git/repository.hpp"

namespace agentd::daemon {

struct Options {
  std::optional<int> port;            ///< By default the last one, else 9876, else any.
  std::optional<Millis> idle_timeout; ///< Leave after this long with nothing to do.
};

/// Serves a repository until it is stopped. Returns false at once if another daemon has it.
bool serve(const git::Repository& repository, const Options& options,
           const std::function<void(const Address&)>& on_ready);

} // namespace agentd::daemon
