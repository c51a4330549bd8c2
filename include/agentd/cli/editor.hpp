#pragma once

#include "agentd/platform/files.hpp"

namespace agentd::cli {

/// As git does it: VISUAL or EDITOR is a shell command, which gets the terminal. Throws `editor_failed`.
void run_editor(const fs::path& file);

} // namespace agentd::cli
