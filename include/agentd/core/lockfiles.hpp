#pragma once

#include "agentd/core/card.hpp"
#include "agentd/core/scope.hpp"

namespace agentd::core {

/// A package manager's record of the versions that a manifest resolved to.
struct Lockfile {
  std::string_view name;
  std::string_view manifest;
  std::string_view regenerate; ///< Brings it in line with the manifests, changing as few versions as it can.
  bool serves_subfolders = true;
};

/// The kind of lockfile that this path is, or null.
const Lockfile* lockfile_at(std::string_view path);

/// Whether a file of this name decides what a package manager installs.
bool describes_packages(std::string_view path);

/// The patterns, and the lockfiles beside each manifest that one of them names.
Strings with_adjacent_lockfiles(const Strings& patterns);

/// Those of `files` that are the nearest lockfile at or above one of these manifests.
Strings lockfiles_of(const Strings& manifests, const Strings& files);

/// A card's scope, with the lockfile of each manifest among `files` that it may edit, such as a workspace's at the
/// root.
Scope scope_with_lockfiles(const Card& card, const Strings& exemptions, const Strings& files);

} // namespace agentd::core
