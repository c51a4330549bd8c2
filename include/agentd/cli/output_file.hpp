#pragma once

#include "agentd/cli/verb.hpp"

#include <string_view>

namespace agentd::cli {

/// Where the option says to write. As with git, a relative name starts at -C.
fs::path destination(const Invocation& invocation, const std::string& key);

/// Refuses an -o that is empty or names a folder.
void require_file_name(const fs::path& file);

/// Refuses the option before any work is paid for. It empties no file, as one may also be an input.
void require_writable(std::string_view option, const fs::path& file);

} // namespace agentd::cli
