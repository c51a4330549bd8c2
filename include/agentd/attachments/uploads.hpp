#pragma once

#include "agentd/platform/files.hpp"
#include "agentd/util/text.hpp"

namespace agentd::attachments {

/// The files of these uploads, each under the name that it was sent with. Throws `unknown_attachment`, or if there are
/// too many or two share a name.
std::vector<fs::path> uploaded_files(const fs::path& state_folder, const Strings& ids);

/// For a prompt: each file's name, kind and size, where they are, and the tools that read them. "" for no names.
std::string describe_attachments(const fs::path& folder, const Strings& names);

} // namespace agentd::attachments
