#pragma once

#include "agentd/memory/agent_memory.hpp"

namespace agentd::memory {

/// If the file has grown large, has a model shorten it, and moves the lines that this replaces to HISTORY.md. If the
/// reply will not do, or the user changed those lines meanwhile, this throws and the file is as it was.
void consolidate(const fs::path& agent_folder, const std::string& name, const Secrets& secrets, const Ask& ask);

} // namespace agentd::memory
