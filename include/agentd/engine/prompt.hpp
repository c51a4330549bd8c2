#pragma once

#include "agentd/store/reader.hpp"

namespace agentd::engine {

struct RunSite;

enum class Place { worktree, checkout };

/// What an agent is told: its role, its card, its dependencies' results, and `feedback` on its last attempt.
std::string make_prompt(store::Reader& reader, const core::Run& run, const core::Card& card,
                        const std::string& feedback, Place place = Place::worktree, const std::string& change = "");

/// For a Reviewer: the files that the run has changed up to `tree`, and as much of the diff as fits a prompt.
std::string describe_change(const RunSite& site, const std::string& tree);

} // namespace agentd::engine
