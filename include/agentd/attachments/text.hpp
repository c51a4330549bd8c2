#pragma once

#include "agentd/attachments/attachment.hpp"

namespace agentd::attachments {

/// The encoding that a byte order mark at the start names, or "".
std::string marked_encoding(std::string_view bytes);

/// In UTF-8, with "\n" for every line end. It is decoded by its byte order mark, else as `encoding`, else as UTF-8.
/// Nothing is guessed: bytes that do not fit throw `wrong_encoding`.
std::string read_text(const Attachment& attachment, const std::string& encoding);

/// Throws if it is text in no encoding.
void check_text(const Attachment& attachment);

/// As much from `offset` on as a tool may show: whole lines if possible, else whole characters.
std::string_view page_of(std::string_view text, std::size_t offset);

} // namespace agentd::attachments
