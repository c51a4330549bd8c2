#pragma once

#include "agentd/git/shadow.hpp"
#include "agentd/store/reader.hpp"

// An iteration of a run that was not landed has that run's change as a part of its own.
namespace agentd::delivery {

/// The earlier results that are part of the run's change, as commits, newest first.
Strings inherited_results(store::Reader& reader, const core::Run& run);

/// `tree` with the run's change, less the inherited results that it has already. `commit` is the one that has the
/// tree, or "" for files.
git::Merge apply_change(const git::Shadow& shadow, const core::Run& run, const Strings& inherited,
                        const std::string& tree, const std::string& commit);

/// The Workers that changed a path, the latest first. Those of earlier runs are named RUN/TASK.
Strings authors_of(store::Reader& reader, const core::Run& run, const std::string& path);

} // namespace agentd::delivery
