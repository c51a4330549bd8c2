#pragma once

#include "agentd/daemon/link.hpp"

// Showing files, logs and sizes.
namespace agentd::cli {

constexpr Millis k_log_poll_interval{200};

/// Pipes get the exact bytes, for `git apply` and the like.
void print_content(std::string_view content);

/// Reads a log from its start, and while `follow` until it stops growing. `path` ends with "?" or "&".
void read_log(daemon::Link& link, const std::string& path, bool follow,
              const std::function<void(const std::string&)>& on_part);

/// "12 B", "3.4 MB".
std::string size_text(const Json& bytes);

} // namespace agentd::cli
