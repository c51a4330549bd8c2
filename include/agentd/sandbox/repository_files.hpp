#pragma once

#include "agentd/git/repository.hpp"

namespace agentd::sandbox {

/// The untracked files and folders of the repository's checkouts that are blocked by default, outside ignored folders.
/// Tracked ones are in every worktree anyway. Finding them takes a walk, so the list is kept in the folder `memory` for
/// a minute, or until the top folder of the checkout changes.
std::vector<fs::path> find_secrets(const git::Repository& repository, const Strings& exemptions,
                                   const platform::Environment& environment, const fs::path& memory);

/// The topmost folders of a tree in which the patterns can match nothing, shallow ones first.
Strings folders_outside(const Strings& allowed_paths, const git::Git& git, const std::string& tree);

} // namespace agentd::sandbox
