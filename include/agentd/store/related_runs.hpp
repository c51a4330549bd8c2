#pragma once

#include "agentd/store/reader.hpp"

// The runs that belong to a studio or to another run. Lists are newest first, from below the number `before`.
namespace agentd::store {

std::vector<core::Run> runs_of_studio(Reader& reader, const std::string& studio, std::int64_t before,
                                      std::int64_t limit);
std::int64_t count_runs_of_studio(Reader& reader, const std::string& studio);

/// The id of one that has not ended, or "".
std::string unfinished_run_of_studio(Reader& reader, const std::string& studio);

std::vector<core::Run> threads_of(Reader& reader, const std::string& run_id, std::int64_t before = k_newest,
                                  std::int64_t limit = k_no_limit);

} // namespace agentd::store
