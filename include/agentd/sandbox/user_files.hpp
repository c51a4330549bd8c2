#pragma once

#include "agentd/platform/environment.hpp"
#include "agentd/sandbox/layout.hpp"

// What a sandbox may do with the user's files outside the repository.
namespace agentd::sandbox {

/// The variables that name a credential's file or a socket through which commands can be run outside.
const Strings& credential_variables();

/// SSH, cloud and forge credentials, key rings, browsers' profiles, and the sockets of container engines.
void hide_credentials(Layout& layout, const platform::Environment& environment);

/// Package managers' downloads are shared with the user. Folders from which the user runs programs are not.
void share_tool_caches(Layout& layout, const platform::Environment& environment, const fs::path& project);

/// Where pnpm keeps packages.
fs::path pnpm_store(const platform::Environment& environment);

/// Every client's state and login.
void hide_clients(Layout& layout, const platform::Environment& environment);

/// One client's, made if need be. `client` is "" for none.
void open_client(Layout& layout, const std::string& client, const platform::Environment& environment);

/// Wherever a client's folder is writable, its settings, hooks and skills are not. A missing one is made, empty, since
/// only what exists can be mounted.
void protect_client_settings(Layout& layout, const platform::Environment& environment);

/// The first that can be had of places such as "$CARGO_HOME/git ~/.cargo/git". Empty if none can.
fs::path locate(std::string_view places, const platform::Environment& environment);

/// Makes an empty folder, or a file with this content, unless something is there. Failure is left for its user to meet.
void make_if_absent(const fs::path& path, const std::optional<std::string>& content = std::nullopt);

} // namespace agentd::sandbox
