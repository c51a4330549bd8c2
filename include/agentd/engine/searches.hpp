#pragma once

#include "agentd/core/evidence.hpp"
#include "agentd/engine/engine.hpp"

// agentd makes and stores each search itself, so that no evidence rests on an agent's word.
namespace agentd::engine {

constexpr std::size_t k_most_searches_per_attempt = 20;
constexpr std::size_t k_most_query_bytes = 400;

/// What answers the searches of a run whose research is `canned`.
fs::path canned_file(const git::Repository& repository, const std::string& run_id);

/// Searches for a Researcher, and blocks until that is stored. A source's failure is told by the result. Throws for a
/// search that the attempt may not make.
core::Search make_search(Engine& engine, const AttemptKey& key, const std::string& source, const std::string& query,
                         const std::stop_token& stop);

void store_search(RunEdit& edit, const core::Search& search);

} // namespace agentd::engine
