#pragma once

#include "agentd/git/tracker.hpp"

#include <set>

namespace agentd::engine {

/// What differs between two trees of a tracked folder. `ignored_before` is what git ignored there at the first.
core::Observation observe_changes(const git::Shadow& shadow, const git::Tracker& tracker, const git::Scan& scan,
                                  const std::set<std::string>& ignored_before, const std::string& from,
                                  const std::string& to);

/// The tree's manifests and lockfiles, by which a change to a lockfile is judged; none if no lockfile has changed.
Strings package_files(const git::Shadow& shadow, const std::string& tree, const Strings& changed);

std::set<std::string> ignored_in(const git::Scan& scan);

/// A text that changes when a file's content does; "" if there is no such file.
std::string content_mark(const fs::path& file);

} // namespace agentd::engine
