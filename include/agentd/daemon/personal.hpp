#pragma once

#include "agentd/git/repository.hpp"

// Outside git, conversations belong to the personal workspace: an empty repository in the user's state folder.
namespace agentd::daemon {

fs::path personal_workspace(const platform::Environment& environment);

/// Does nothing if it is there.
void create_personal_workspace(const platform::Environment& environment);

/// Whether this is a folder with no ".git" in or above it. A checkout that git refuses is not one.
bool is_plain_folder(const fs::path& folder);

} // namespace agentd::daemon
