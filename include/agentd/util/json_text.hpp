#pragma once

#include "agentd/util/json_fwd.hpp"

namespace agentd {

/// Appends what `dump_json` gives for the value.
void append_json(std::string& out, const Json& value);

/// Appends the text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string& out, std::string_view text);

} // namespace agentd
