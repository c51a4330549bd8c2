#pragma once

#include <cstddef>

namespace agentd::attachments {

/// For a file, and for the parts of a workbook once they are unzipped.
constexpr std::size_t k_max_bytes = 50U << 20U;
constexpr std::size_t k_most_per_run = 20;

/// About how much of a file one call of a tool shows.
constexpr std::size_t k_page_bytes = 16000;

} // namespace agentd::attachments
