#pragma once

#include "agentd/platform/files.hpp"

#include <functional>

namespace agentd::cli {

/// As git does it: VISUAL or EDITOR is a shell command, which gets the terminal. Throws `editor_failed`.
void run_editor(const fs::path& file);

/// Opens the draft in the editor, after `create` unless an earlier edit left it. It stays if the editor or `save`
/// fails.
void edit_draft(const fs::path& draft, const std::function<void()>& create, const std::function<void()>& save);

} // namespace agentd::cli
