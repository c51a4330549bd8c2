#pragma once

#include "agentd/cli/verb.hpp"

#include <string>

namespace agentd::cli {

/// Where the option says to write. As with git, a relative name starts at -C.
fs::path destination(const Invocation& invocation, const std::string& key);

/// Whether -o is given, and is not "-" for standard output.
bool goes_to_file(const Invocation& invocation);

/// Refuses an -o that is empty or names a folder.
void require_file_name(const Invocation& invocation);

/// Refuses the option before any work is paid for. It empties no file, as one may also be an input.
void require_writable(const Invocation& invocation, const std::string& key);

} // namespace agentd::cli
