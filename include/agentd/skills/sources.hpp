#pragma once

#include "agentd/platform/environment.hpp"

#include <stop_token>

// Bringing skills from where they are offered into a folder.
namespace agentd::skills {

// Of all that one `add` unpacks, and of all that it copies.
constexpr std::size_t k_most_added_files = 10'000;
constexpr std::size_t k_most_added_bytes = 100U << 20U;

Error too_much_to_add();

bool is_git_url(const std::string& source);

/// A folder is its own result. A zip file is unpacked, and a git URL cloned, below `scratch`.
fs::path fetch_source(const std::string& source, const fs::path& scratch, const platform::Environment& environment,
                      const std::stop_token& stop);

} // namespace agentd::skills
