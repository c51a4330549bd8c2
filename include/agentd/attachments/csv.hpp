#pragma once

#include "agentd/attachments/attachment.hpp"
#include "agentd/attachments/rows.hpp"

namespace agentd::attachments {

/// Returns the separator that it used: the one given, else that of a first line "sep=;", else whichever of tab,
/// semicolon, comma and bar gives the most rows of one length.
std::string read_csv(const Attachment& attachment, const std::string& encoding, const std::string& separator,
                     const RowSink& sink);

} // namespace agentd::attachments
