#pragma once

#include "agentd/attachments/attachment.hpp"
#include "agentd/platform/environment.hpp"

#include <stop_token>

namespace agentd::attachments {

struct Upload {
  std::string id;
  Attachment attachment;
};

/// Stores a file durably. One that is corrupt, encrypted or too large is refused, and leaves nothing behind.
Upload store_upload(const fs::path& state_folder, const std::string& name, std::string_view bytes,
                    const platform::Environment& environment, const std::stop_token& stop);

/// Removes those that are a day old. A run has links of its own to its files.
void discard_old_uploads(const fs::path& state_folder);

/// Throws if one run may not have files of all these names.
void check_names(const Strings& names);

/// The files of these uploads, each under the name that it was sent with. Throws `unknown_attachment`, or if there are
/// too many or two share a name.
std::vector<fs::path> uploaded_files(const fs::path& state_folder, const Strings& ids);

/// For a prompt: each file's name, kind and size, where they are, and the tools that read them. "" for no names.
std::string describe_attachments(const fs::path& folder, const Strings& names);

} // namespace agentd::attachments
