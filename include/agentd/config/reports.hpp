#pragma once

#include "agentd/config/field.hpp"
#include "agentd/core/attempt.hpp"
#include "agentd/platform/files.hpp"

namespace agentd::config {

constexpr std::size_t k_max_report_bytes = 1U << 20U;

// In these, an absolute path inside `folder`, where the agent worked, is made relative.

Strings read_reported_paths(const Field& field, const fs::path& folder);

/// An object, or a text that becomes the title.
core::Finding read_finding(const Field& field, const fs::path& folder);

core::ResultReport read_result(const Field& field, const fs::path& folder);

/// The report in an agent's last message: its JSON object if it ends with one, else its prose as the summary, with
/// each line that starts like "[P1]" as a finding.
core::ResultReport read_final_message(std::string_view message, const fs::path& folder);

} // namespace agentd::config
