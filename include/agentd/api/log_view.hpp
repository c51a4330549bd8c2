#pragma once

#include "agentd/api/call.hpp"

namespace agentd::api {

/// The part of a folder's log that a call's `offset` and `limit` name.
/// Both ends move on to the start of a character, so that ranges side by side give the text exactly.
Json log_view(const Call& call, const fs::path& folder, bool growing);

std::vector<Parameter> with_log_range(std::vector<Parameter> parameters);

} // namespace agentd::api
